//! A test case's Steps field: XML that holds HTML, so text is escaped twice.

use html_escape::encode_text;

use crate::base::text;
use crate::manual::cases::{Case, Step};
use crate::services::formats::html;
use crate::services::formats::xml::{self, Element};

pub fn as_html(plain: &str) -> String {
    encode_text(&text::printable(plain)).replace('\n', "<br>")
}

/// Azure has no result for a whole case, so that joins the last step's.
pub fn write(case: &Case) -> String {
    let string = |plain: &str| {
        let escaped = encode_text(&as_html(plain)).into_owned();
        format!(r#"<parameterizedString isformatted="true">{escaped}</parameterizedString>"#)
    };
    let last = case.steps.len() + 1;
    let mut xml = format!(r#"<steps id="0" last="{last}">"#);
    for (step, id) in case.steps.iter().zip(2..) {
        let overall = case.expected_result.as_deref().filter(|_| id == last);
        let expected = Vec::from_iter(step.expected.as_deref().into_iter().chain(overall));
        let kind = if expected.is_empty() { "ActionStep" } else { "ValidateStep" };
        let action = string(&step.action);
        let expected = string(&expected.join("\n"));
        xml += &format!(r#"<step id="{id}" type="{kind}">{action}{expected}<description/></step>"#);
    }
    xml + "</steps>"
}

pub fn read(field: &str) -> Vec<Step> {
    fn gather(element: &Element) -> Vec<Step> {
        let own = match element.name.as_str() {
            "step" => {
                let mut texts =
                    element.all("parameterizedString").map(|string| html::to_text(&string.text));
                let action = texts.next().unwrap_or_default();
                Some(Step {
                    action,
                    expected: texts.next().and_then(text::non_blank),
                    shared: None,
                })
            }
            "compref" => element.get("ref").map(|id| Step {
                action: format!("Follow the shared steps AB#{id}"),
                ..Step::default()
            }),
            _ => None,
        };
        own.into_iter().chain(element.children.iter().flat_map(gather)).collect()
    }
    xml::parse(field).map(|root| gather(&root)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_markup_comes_back_as_it_was() {
        let action = "Type <b>a</b> & \"b\"\n&amp; more".to_owned();
        let steps = vec![Step { action, expected: Some("1 < 2".into()), shared: None }];
        let xml = write(&Case { steps: steps.clone(), ..Case::default() });
        assert!(xml.contains("1 &amp;lt; 2"));
        assert_eq!(read(&xml), steps);
    }
}
