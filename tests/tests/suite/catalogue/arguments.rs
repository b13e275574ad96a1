//! Arguments that suit every operation of the table, at any length and alignment.

use upthrust::{Device, DeviceVec, FlatTree, Graph, Item, Jagged, JaggedSlice, Offsets, Result, SubSlice, SubSliceMut};

use super::answer::{Parts, bytes_of};
use crate::support::*;

/// The items after each column, which nothing may change.
const GUARDS: usize = 40;

/// The same length and seed give the same arguments.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub len: usize,
    pub seed: u64,
    /// The items before each column in its buffer, and the rows before the offsets' first.
    pub skew: usize,
}

/// A slice in the middle of a buffer.
pub struct Column<T> {
    buffer: DeviceVec<T>,
    original: DeviceVec<T>,
    skew: usize,
}

impl<T: Item + Default> Column<T> {
    fn new(device: &Device, items: &[T], skew: usize) -> Result<Self> {
        let guards = |len| vec![items.last().copied().unwrap_or_default(); len];
        let buffer = upload(device, &[&guards(skew), items, &guards(GUARDS)].concat());
        Ok(Self { original: buffer.try_clone()?, buffer, skew })
    }

    fn read(&self) -> Result<SubSlice<'_, T>> {
        self.buffer.slice(self.skew..self.buffer.len() - GUARDS)
    }

    fn write(&mut self) -> Result<SubSliceMut<'_, T>> {
        let end = self.buffer.len() - GUARDS;
        self.buffer.slice_mut(self.skew..end)
    }
}

/// A [`Column`] of any type. What is done to it here outlasts [`Memory::restore`].
pub trait AnyColumn {
    /// Its items. It checks the guards around them.
    fn bytes(&self) -> Result<Vec<u8>>;
    fn is_intact(&self) -> bool;
    fn set_to_zero(&mut self) -> Result<()>;
    /// Leaves an index that was out of range at position 1 to be found.
    fn spoil(&mut self) -> Result<()>;
    fn move_to(&mut self, device: &Device) -> Result<()>;
}

impl<T: Item + Default> AnyColumn for Column<T> {
    fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = bytes_of(&self.buffer)?;
        let (front, back) = (self.skew * size_of::<T>(), bytes.len() - GUARDS * size_of::<T>());
        let guard = bytes_of(&*self.original.slice(self.buffer.len() - 1..)?)?;
        let mut guards = bytes[..front].chunks(guard.len()).chain(bytes[back..].chunks(guard.len()));
        assert!(guards.all(|item| item == guard), "an item beside the slice has changed");
        bytes.truncate(back);
        Ok(bytes.split_off(front))
    }

    fn is_intact(&self) -> bool {
        bytes_of(&self.buffer).is_ok_and(|bytes| bytes_of(&self.original) == Ok(bytes))
    }

    fn set_to_zero(&mut self) -> Result<()> {
        self.original.fill(T::default())?;
        self.buffer.copy_from(&self.original)
    }

    fn spoil(&mut self) -> Result<()> {
        let device = self.buffer.device().clone();
        let mut indices = vec![0; self.original.len()];
        indices[1] = -1;
        upload(&device, &[T::default()]).gather_into(&upload(&device, &indices), &mut self.original)?;
        self.buffer.copy_from(&self.original)
    }

    fn move_to(&mut self, device: &Device) -> Result<()> {
        self.original = upload(device, &self.original.to_vec()?);
        self.buffer = self.original.try_clone()?;
        Ok(())
    }
}

/// Declares the columns. Each has the shape's length, unless its comment gives another.
macro_rules! columns {
    (
        read { $($(#[$read_doc:meta])* $read:ident: $read_item:ty,)* }
        written { $($(#[$written_doc:meta])* $written:ident: $written_item:ty,)* }
    ) => {
        struct Columns {
            $($read: Column<$read_item>,)*
            $($written: Column<$written_item>,)*
        }

        pub struct Arguments<'a> {
            $($(#[$read_doc])* pub $read: SubSlice<'a, $read_item>,)*
            $($(#[$written_doc])* pub $written: SubSliceMut<'a, $written_item>,)*
            pub device: &'a Device,
            pub len: usize,
            /// Their total is the length. The first row has most items, and the last ones have none.
            pub offsets: &'a Offsets,
            /// Three rows, of two items in all.
            pub few_rows: &'a Jagged<u32>,
            pub owned_rows: &'a mut Jagged<i32>,
            pub vec: &'a mut DeviceVec<i32>,
            /// It has a node for each row.
            pub graph: &'a Graph,
            /// It has a node for each item, and at least one.
            pub tree: &'a FlatTree<u32, u16>,
        }

        impl Memory {
            pub const COLUMN_NAMES: &[&str] = &[$(stringify!($read),)* $(stringify!($written),)*];
            pub const READ_COLUMNS: usize = [$(stringify!($read)),*].len();

            pub fn columns(&mut self) -> Vec<&mut dyn AnyColumn> {
                vec![$(&mut self.columns.$read,)* $(&mut self.columns.$written,)*]
            }

            pub fn arguments(&mut self) -> Result<Arguments<'_>> {
                let Self { device, columns, offsets, few_rows, owned_rows, vec, graph, tree, .. } = self;
                Ok(Arguments {
                    $($read: columns.$read.read()?,)*
                    $($written: columns.$written.write()?,)*
                    len: offsets.total(),
                    device, offsets, few_rows, owned_rows, vec, graph, tree,
                })
            }

            /// Undoes what operations have written, without a wait.
            pub fn restore(&mut self) -> Result<()> {
                $(self.columns.$written.buffer.copy_from(&self.columns.$written.original)?;)*
                self.vec = self.signed.try_clone()?;
                self.owned_rows.values_mut().copy_from(&self.signed)
            }

            /// All that an operation can write: first a part for each column.
            pub fn writable_parts(&self) -> Parts {
                vec![$(self.columns.$written.bytes(),)* bytes_of(&self.vec), bytes_of(self.owned_rows.values())]
            }
        }
    };
}

columns! {
    read {
        numbers: u32,
        /// Small and whole, so that their sums are exact.
        floats: f32,
        sorted: u32,
        /// It is half as long.
        also_sorted: u32,
        /// Keys in short runs.
        runs: u16,
        /// Below the length.
        indices: u32,
        /// Below three.
        counts: u8,
        mask: bool,
        triples: [u8; 3],
        /// For each row, a start from which there is room for it.
        starts: u32,
    }
    written {
        keys: i32,
        words: u32,
        positions: usize,
        odd_items: [u8; 3],
        /// It has an item for each row.
        per_row: u32,
    }
}

impl Arguments<'_> {
    pub fn rows(&self) -> Result<JaggedSlice<'_, u32>> {
        self.offsets.over(&self.numbers)
    }
}

/// What [`Arguments`] borrow.
pub struct Memory {
    device: Device,
    columns: Columns,
    offsets: Offsets,
    few_rows: Jagged<u32>,
    /// What `owned_rows` and `vec` start with.
    signed: DeviceVec<i32>,
    owned_rows: Jagged<i32>,
    vec: DeviceVec<i32>,
    graph: Graph,
    tree: FlatTree<u32, u16>,
}

impl Memory {
    pub fn new(device: &Device, Shape { len, seed, skew }: Shape) -> Result<Self> {
        let below = |bound: usize, len, salt: u64| random_below(bound.max(1) as u32, len, seed * 32 + salt);
        let sorted = |mut numbers: Vec<u32>| (numbers.sort_unstable(), numbers).1;
        let cuts = sorted(below(len / 10 + 1, len / 40, 0)).into_iter().map(|cut| len - len / 10 + cut as usize);
        let bounds = Vec::from_iter([0].into_iter().chain(cuts).chain([len; 3]));
        let rows = bounds.len() - 1;
        let after_skew = Vec::from_iter((0..skew).chain(bounds.iter().map(|bound| skew + bound)));
        let offsets = Offsets::from_host(device, &after_skew)?.slice(skew..)?.0;
        let starts =
            bounds.windows(2).zip(below(len, rows, 1)).map(|(row, at)| at.min((len - (row[1] - row[0])) as u32));
        let runs = running(below(4, len, 2).into_iter().map(|roll| u16::from(roll == 0)), u16::wrapping_add);
        let columns = Columns {
            numbers: Column::new(device, &random(len, seed), skew)?,
            floats: Column::new(device, &small_numbers(len, seed), skew)?,
            sorted: Column::new(device, &sorted(below(len, len, 3)), skew)?,
            also_sorted: Column::new(device, &sorted(below(len, len / 2, 4)), skew)?,
            runs: Column::new(device, &runs, skew)?,
            indices: Column::new(device, &below(len, len, 5), skew)?,
            counts: Column::new(device, &Vec::from_iter(below(3, len, 6).into_iter().map(|count| count as u8)), skew)?,
            mask: Column::new(device, &Vec::from_iter(below(2, len, 7).into_iter().map(|roll| roll == 0)), skew)?,
            triples: Column::new(device, &random(len, seed + 1), skew)?,
            starts: Column::new(device, &Vec::from_iter(starts), skew)?,
            keys: Column::new(device, &random(len, seed + 2), skew)?,
            words: Column::new(device, &random(len, seed + 3), skew)?,
            positions: Column::new(device, &random(len, seed + 4), skew)?,
            odd_items: Column::new(device, &random(len, seed + 5), skew)?,
            per_row: Column::new(device, &random(rows, seed + 6), skew)?,
        };
        let signed = upload(device, &random(len, seed + 7));
        let [sources, labels, targets] =
            [(rows, 8), (2, 9), (rows, 10)].map(|(bound, salt)| upload(device, &below(bound, rows, salt)));
        let children = |&node: &usize| (3 * node + 1..len).take(3);
        Ok(Self {
            device: device.clone(),
            columns,
            few_rows: Jagged::from_rows(device, [&[7, 8][..], &[], &[]])?,
            owned_rows: Jagged::new(signed.try_clone()?, offsets.clone())?,
            offsets,
            vec: signed.try_clone()?,
            signed,
            graph: Graph::from_labelled_edges(rows, &sources, &labels, &targets)?,
            tree: FlatTree::from_handles(device, 0, |&node| node, children, |&node| (node as u32, [node as u16]))?,
        })
    }

    #[track_caller]
    pub fn assert_inputs_intact(&mut self) {
        for (column, name) in self.columns().iter().zip(Self::COLUMN_NAMES).take(Self::READ_COLUMNS) {
            assert!(column.is_intact(), "the input `{name}` has changed");
        }
    }
}
