//! Represents texts as sets of hashed words, which are quick to compare.

/// A container's text can be a whole page, and its beginning tells as much.
const MAX_BYTES: usize = 320;
const COMMON_WORDS: &str = "btn button input field link item control primary secondary default";
const SEED: u32 = 0x811c_9dc5;

fn mix(hash: u32, byte: u8) -> u32 {
    (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
}

pub fn hash(text: &str) -> u32 {
    text.bytes().fold(SEED, mix)
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Returns its letters and digits in lower case, as far as they are compared.
fn letters(text: &str) -> impl Iterator<Item = u8> {
    text.bytes()
        .take(MAX_BYTES)
        .filter(|&byte| is_letter(byte))
        .map(|byte| byte.to_ascii_lowercase())
}

/// Returns a hash that is the same for texts that differ only in case, spacing and punctuation.
pub fn gist(text: &str) -> Option<u32> {
    let gist = letters(text).fold(SEED, mix);
    (!text.is_empty()).then(|| if gist == SEED { hash(text) } else { gist })
}

/// The hashes are sorted, without repeats.
#[derive(Debug, Default)]
pub struct Words(Vec<u32>);

impl Words {
    /// Splits at punctuation and inside `camelCase`, and drops a plural's `s`.
    pub fn of(texts: &[&str]) -> Self {
        let mut words = Vec::new();
        for text in texts.iter().filter(|text| !text.is_empty()) {
            words.reserve(text.len().min(MAX_BYTES) / 4 + 1);
            let mut word = SEED;
            let mut stem = SEED;
            let mut length = 0;
            let mut last = b' ';
            for byte in text.bytes().take(MAX_BYTES).chain([b' ']) {
                let starts_camel_word = last.is_ascii_lowercase() && byte.is_ascii_uppercase();
                if length > 0 && (starts_camel_word || !is_letter(byte)) {
                    words.push(if length > 3 && last | 0x20 == b's' { stem } else { word });
                    word = SEED;
                    length = 0;
                }
                if is_letter(byte) {
                    stem = word;
                    word = mix(word, byte.to_ascii_lowercase());
                    length += 1;
                }
                last = byte;
            }
        }

        words.sort_unstable();
        words.dedup();
        Self(words)
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.retain(|&word| !other.has(word));
        self
    }

    pub fn has(&self, word: u32) -> bool {
        self.0.binary_search(&word).is_ok()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().copied()
    }

    pub fn shared(&self, other: &Self) -> impl Iterator<Item = u32> {
        self.iter().filter(|&word| other.has(word))
    }

    /// Returns Dice's coefficient, or 0 if both are empty.
    pub fn likeness(&self, other: &Self) -> f32 {
        2.0 * self.shared(other).count() as f32 / (self.len() + other.len()).max(1) as f32
    }

    /// Returns the part of the smaller set that is in the larger.
    pub fn overlap(&self, other: &Self) -> f32 {
        self.shared(other).count() as f32 / self.len().min(other.len()).max(1) as f32
    }
}

/// The pairs of adjacent letters in a short text, which survive a changed ending or spelling.
#[derive(Debug, Default)]
pub struct Spelling([u64; 8]);

impl Spelling {
    pub fn of(text: &str) -> Self {
        let mut bits = [0; 8];
        let mut last = b' ';
        for letter in letters(text).take(80) {
            let place = (mix(mix(SEED, last), letter).wrapping_mul(0x9e37_79b1) >> 23) as usize;
            bits[place / 64] |= 1 << (place % 64);
            last = letter;
        }
        Self(bits)
    }

    pub fn likeness(&self, other: &Self) -> f32 {
        let mut shared = 0;
        let mut all = 0;
        for (ours, theirs) in self.0.iter().zip(other.0) {
            shared += 2 * (ours & theirs).count_ones();
            all += ours.count_ones() + theirs.count_ones();
        }
        shared as f32 / all.max(1) as f32
    }
}

/// How many elements of a page have each word. Words that share a slot are counted together.
pub struct Rarity(Vec<u16>);

impl Rarity {
    const SLOTS: usize = 1 << 16;

    pub fn of<'a>(elements: impl Iterator<Item = &'a Words>) -> Self {
        let mut counts = vec![0_u16; Self::SLOTS];
        for word in elements.flat_map(Words::iter) {
            let count = &mut counts[word as usize % Self::SLOTS];
            *count = count.saturating_add(1);
        }
        // A small page does not show how little these say.
        for word in Words::of(&[COMMON_WORDS]).iter() {
            counts[word as usize % Self::SLOTS] = 1000;
        }
        Self(counts)
    }

    fn weight(&self, word: u32) -> f32 {
        (4.0 / f32::from(self.0[word as usize % Self::SLOTS].max(4))).sqrt()
    }

    /// Works like [`Words::likeness`], with rare words counting for more.
    pub fn likeness(&self, a: &Words, b: &Words) -> f32 {
        let shared: f32 = a.shared(b).map(|word| self.weight(word)).sum();
        if shared == 0.0 {
            return 0.0;
        }
        2.0 * shared / a.iter().chain(b.iter()).map(|word| self.weight(word)).sum::<f32>()
    }

    /// Returns the weight of the rarest word that both have.
    pub fn rarest_shared(&self, a: &Words, b: &Words) -> f32 {
        a.shared(b).map(|word| self.weight(word)).fold(0.0, f32::max)
    }
}
