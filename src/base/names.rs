//! Enums whose values users choose by name. The names are those that serde writes.

use serde::Serialize;

pub trait Named: Serialize + Copy + PartialEq + 'static {
    /// The values that users can choose, in the order in which they are offered.
    const VALUES: &[Self];
    /// Other names that are understood, and never shown.
    const ALIASES: &[(&str, Self)] = &[];

    fn aliases(self) -> impl Iterator<Item = &'static str> {
        Self::ALIASES.iter().filter(move |(_, value)| *value == self).map(|(alias, _)| *alias)
    }
}

/// Implements [`Named`]: `named!(Size: Small, Large; "big" => Large)`. A list that leaves a variant
/// out does not compile.
macro_rules! named {
    ($type:ty: $($variant:ident),+ $(; $($alias:literal => $meant:ident),+)?) => {
        impl $crate::base::names::Named for $type {
            const VALUES: &[Self] = {
                let _is_complete = |value: Self| match value {
                    $(Self::$variant)|+ => (),
                };
                &[$(Self::$variant),+]
            };
            $(const ALIASES: &[(&str, Self)] = &[$(($alias, Self::$meant)),+];)?
        }
    };
}
pub(crate) use named;
