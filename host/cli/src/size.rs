//! Sizes on the command line.

use bytesize::ByteSize;

/// For clap.
pub fn size(least: u64) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let size = text.parse::<ByteSize>().ok().map(|size| size.as_u64());
        let wrong = || format!("give a size such as 2GiB, from {} to 1 PiB", ByteSize(least));
        size.filter(|size| (least..=1 << 50).contains(size)).ok_or_else(wrong)
    }
}
