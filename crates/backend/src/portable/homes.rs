//! Each value that an exit needs has a slot of its own. One that many exits need, or any call, is stored there as soon
//! as it is computed, which keeps exits small and frees its register.

use taipan_ir::Function;

use crate::Activation;
use crate::exits::Plan;

/// A value that more exits than this need is stored at once.
const MOST_LAZY_STORES: u32 = 3;

pub struct Homes {
    pub is_eager: Vec<bool>,
    pub slots: Vec<u32>,
    /// The size of the activation with its slots.
    pub words: u32,
}

impl Homes {
    pub fn new(function: &Function, plan: &Plan) -> Self {
        let (mut is_eager, mut count) = (plan.shown_by_calls(function), 0);
        let (mut slots, mut exits) = (vec![0; is_eager.len()], vec![0; is_eager.len()]);
        for index in plan.needed.iter().flatten().map(|value| value.index()) {
            if exits[index] == 0 {
                (slots[index], count) = (count, count + 1);
            }
            exits[index] += 1;
            is_eager[index] |= exits[index] > MOST_LAZY_STORES;
        }
        Self { is_eager, slots, words: size_of::<Activation>() as u32 / 8 + count }
    }
}
