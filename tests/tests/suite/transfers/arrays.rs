//! `ndarray`'s views, against their own iterators.

use ndarray::{Array3, ArrayViewMut3, arr0, array, s};
use upthrust::{Cause, DeviceVec};

use crate::support::*;

type Cut = fn(&mut Array3<u32>) -> ArrayViewMut3<u32>;

const CUTS: [Cut; 7] = [
    |array| array.view_mut(),
    |array| array.view_mut().reversed_axes(),
    |array| array.slice_mut(s![..;-1, ..;-1, ..;-1]),
    |array| array.slice_mut(s![1..;2, .., ..]),
    |array| array.slice_mut(s![.., 1..;-2, 2..]).permuted_axes([1, 0, 2]),
    |array| array.slice_mut(s![.., .., 3..4]),
    |array| array.slice_mut(s![.., 2..2, ..]),
];

on_every_device! {
    fn views_of_any_strides_go_up_and_down(device) {
        for (shape, cut) in [(4, 5, 6), (60, 70, 90)].into_iter().flat_map(|shape| CUTS.map(|cut| (shape, cut))) {
            let mut array = Array3::from_shape_vec(shape, random(shape.0 * shape.1 * shape.2, 1)).unwrap();
            let (mut expected, mut view) = (array.clone(), cut(&mut array));
            assert_holds(&DeviceVec::from_array(device, &view)?, &Vec::from_iter(view.iter().copied()));

            let values = random::<u32>(view.len(), 2);
            upload(device, &values).copy_to_array(&mut view)?;
            cut(&mut expected).iter_mut().zip(values).for_each(|(item, value)| *item = value);
            assert!(array == expected);
        }
    }

    fn scalars_and_broadcasts_go_up(device) {
        let (mut scalar, pair) = (DeviceVec::from_array(device, &arr0(5))?, array![1, 2]);
        assert_holds(&DeviceVec::from_array(device, &pair.broadcast((2, 2)).unwrap())?, &[1, 2, 1, 2]);
        assert_refused(scalar.copy_from_array(&pair), Cause::UnequalLengths, 1);
        assert_refused(scalar.copy_to_array(&mut pair.clone()), Cause::UnequalLengths, 1);
        assert_holds(&scalar, &[5]);
    }
}
