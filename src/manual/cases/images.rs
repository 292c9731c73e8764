//! The images that a case's text shows from files, by paths from the case's folder.

use std::path::{Path, PathBuf};

use lazy_regex::regex_is_match;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, LinkType, Parser, Tag};

use crate::base::blobs::{MAX_BYTES, media};
use crate::base::error::{Result, refuse};
use crate::base::project::{Project, files};

/// These would end a Markdown link, or be read as something other than a path.
const SPECIAL: &AsciiSet = &CONTROLS.add(b' ').add(b'(').add(b')').add(b'%').add(b'<').add(b'>');

/// The file that an image's address names, unless it is on the web.
pub fn local_path(address: &str) -> Option<String> {
    let is_relative =
        !address.is_empty() && !address.contains(':') && !address.starts_with(['/', '\\']);
    is_relative.then(|| percent_decode_str(address).decode_utf8_lossy().into_owned())
}

/// Gives each local image the path that `new_path` returns for its old one.
pub fn redirected(text: &str, new_path: &mut impl FnMut(&str) -> Option<String>) -> String {
    // Without their margins, the lines of a step are not taken for code.
    let redirect_line = |line: &str| {
        let body = line.trim_start();
        let mut edited = line[..line.len() - body.len()].to_owned();
        let mut copied = 0;
        for (event, range) in Parser::new(body).into_offset_iter() {
            if let Event::Start(Tag::Image { link_type: LinkType::Inline, dest_url, .. }) = event
                && let Some(at) = body[range.clone()].rfind("](").map(|at| range.start + at)
                && let Some(at) = body[at..range.end].find(&*dest_url).map(|offset| at + offset)
                && at >= copied
                && let Some(path) = local_path(&dest_url).and_then(|path| new_path(&path))
            {
                edited.push_str(&body[copied..at]);
                edited.extend(utf8_percent_encode(&path, SPECIAL));
                copied = at + dest_url.len();
            }
        }
        edited + &body[copied..]
    };
    text.split_inclusive('\n').map(redirect_line).collect()
}

pub struct Image {
    pub file: PathBuf,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// A case's text may name any file, so only a picture inside the project is read.
pub fn read(project: &Project, case_path: &str, path: &str) -> Result<Image> {
    let file = project.confine(&Path::new(case_path).with_file_name("").join(path))?;
    let bytes = files::read(&file, MAX_BYTES)?;
    // A desktop chooses the program that opens a file by its name.
    let has_its_name = regex_is_match!(r"(?i)\.(png|jpe?g|webp|gif)$", &file.to_string_lossy());
    let Some(media) = media::of_image(&bytes).filter(|_| has_its_name) else {
        refuse!(InvalidImageData, "{path} is not a PNG, JPEG, WebP or GIF image");
    };
    Ok(Image { file, media_type: media.media_type, bytes })
}
