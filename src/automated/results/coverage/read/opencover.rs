//! OpenCover's XML, which coverlet and AltCover also write. A statement counts on its first line.

use std::collections::HashMap;

use super::{Draft, ran, unreadable_line_of};
use crate::automated::results::coverage::Function;
use crate::services::formats::xml::Element;

/// The line that .NET gives to code which the compiler made up.
const HIDDEN_LINE: u32 = 0x00FE_EFEE;

pub fn read(root: &Element) -> Result<Draft, String> {
    let mut draft = Draft::new("OpenCover");
    for module in root.within("Modules", "Module") {
        let files = module.within("Files", "File");
        let paths = files.filter_map(|file| file.get("uid").zip(file.get("fullPath"))).collect();
        for method in module.outermost("Method") {
            add_method(method, &paths, &mut draft)?;
        }
    }
    Ok(draft)
}

fn line_and_ran(point: &Element) -> Option<(u32, bool)> {
    Some((point.number("sl")?, ran(point.get("vc")?)?))
}

fn add_method(
    method: &Element,
    paths: &HashMap<&str, &str>,
    draft: &mut Draft,
) -> Result<(), String> {
    let name = method.text_of("Name");
    let path_of = |element: &Element, key| paths.get(element.get(key)?).copied();
    let own_path = method.child("FileRef").and_then(|file| path_of(file, "uid"));

    let mut function = Function::default();
    for point in method.within("SequencePoints", "SequencePoint") {
        // Generated code has no file.
        let Some(path) = path_of(point, "fileid").or(own_path) else { continue };
        let (line, ran) = line_and_ran(point).ok_or_else(|| unreadable_line_of(path))?;
        if line != HIDDEN_LINE {
            draft.file(path).listed.line(line, ran);
            function = Function { line: function.line.or(Some(line)), ran: function.ran || ran };
        }
    }
    if let Some(path) = own_path.filter(|_| function.line.is_some()) {
        draft.file(path).listed.function(name.into(), function);
    }

    for point in method.within("BranchPoints", "BranchPoint") {
        let path = path_of(point, "fileid").or(own_path);
        let Some((path, (line, ran))) = path.zip(line_and_ran(point)) else { continue };
        if line != HIDDEN_LINE {
            let place = ["offset", "path"].map(|key| point.get(key).unwrap_or_default());
            draft.file(path).listed.branch(line, place.join("."), ran);
        }
    }
    Ok(())
}
