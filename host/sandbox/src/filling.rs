//! A `list<u8>` that is written where the kernels will read it. Passed as a slice, a file's bytes would be copied twice.

#![allow(unsafe_code)]

use parking_lot::Mutex;
use std::mem::MaybeUninit;
use wasmtime::{
    Result, ValRaw,
    component::{
        __internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext},
        ComponentType, Lower,
    },
};

/// Is given room, and says how much of it the list takes.
pub type Fill<'a> = &'a mut (dyn FnMut(&mut [u8]) -> usize + Send);

pub struct Filling<'a> {
    pub room: usize,
    pub fill: Mutex<Fill<'a>>,
}

impl Filling<'_> {
    /// The list's address and length.
    fn place<T>(&self, context: &mut LowerContext<'_, T>) -> Result<[u32; 2]> {
        let mut start = context.realloc(0, 0, 1, self.room)?;
        let len = self.fill.lock()(&mut context.as_slice_mut()[start..][..self.room]).min(self.room);
        if len < self.room {
            start = context.realloc(start, self.room, 1, len)?;
        }
        Ok([start.try_into()?, len.try_into()?])
    }
}

// SAFETY: all of this is as for a slice of bytes.
unsafe impl ComponentType for Filling<'_> {
    type Lower = [ValRaw; 2];
    const ABI: CanonicalAbiInfo = <[u8]>::ABI;

    fn typecheck(ty: &InterfaceType, types: &InstanceType<'_>) -> Result<()> {
        <[u8]>::typecheck(ty, types)
    }
}

// SAFETY: both write the whole of an address and a length, as the canonical ABI has them for a list.
unsafe impl Lower for Filling<'_> {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<'_, T>,
        _: InterfaceType,
        to: &mut MaybeUninit<[ValRaw; 2]>,
    ) -> Result<()> {
        to.write(self.place(context)?.map(|word| ValRaw::u64(word.into())));
        Ok(())
    }

    fn linear_lower_to_memory<T>(&self, context: &mut LowerContext<'_, T>, _: InterfaceType, at: usize) -> Result<()> {
        let [start, len] = self.place(context)?;
        (*context.get(at), *context.get(at + 4)) = (start.to_le_bytes(), len.to_le_bytes());
        Ok(())
    }
}
