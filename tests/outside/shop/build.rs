fn main() {
    upthrust_build::compile();
}
