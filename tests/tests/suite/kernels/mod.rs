//! Users' own kernels.

/// Like `on_every_device!`, but the CPU must refuse the first launch.
macro_rules! on_every_grid {
    ($(fn $name:ident($device:ident) $body:block)*) => {
        on_every_device! {$(
            fn $name($device) {
                let outcome = (|| -> upthrust::Result<()> {
                    $body
                    Ok(())
                })();
                match $device.name() {
                    "CPU" => assert!(matches!(outcome, Err(upthrust::Error::KernelOnCpu { .. })), "{outcome:?}"),
                    _ => outcome?,
                }
            }
        )*}
    };
}

mod launches;
mod mistakes;
mod pieces;
