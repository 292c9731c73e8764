//! Reading something anew whenever it is wanted, with one read under way at most.

#[derive(Default)]
pub struct Reload {
    is_wanted: bool,
    is_under_way: bool,
}

impl Reload {
    pub fn want(&mut self) {
        self.is_wanted = true;
    }

    /// Returns whether to read now. If so, the caller reports back to [`Self::end`].
    pub fn begin(&mut self) -> bool {
        if self.is_under_way || !self.is_wanted {
            return false;
        }
        self.is_wanted = false;
        self.is_under_way = true;
        true
    }

    pub fn end(&mut self) {
        self.is_under_way = false;
    }
}
