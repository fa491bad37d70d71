use crate::finding::{Finding, Fix, Safety};
use crate::model::near_miss::NearMiss;
use crate::text::phrase;

pub fn finding(miss: &NearMiss) -> Finding {
    match miss {
        NearMiss::Misspelt { written, meant } => {
            let shown: String = phrase::clip(written).chars().map(visible).collect();
            Finding::rejected(&written.span, format!("Kubernetes does not know `{shown}` here, so this object is not applied"))
                .label("kubectl refuses this")
                .help(format!("did you mean `{meant}`?"))
                // It makes a workload run that nothing has checked yet.
                .fix(Fix::rename(Safety::Unsafe, written, &written.span, meant))
        }
        NearMiss::NoKind { span } => Finding::rejected(span, "this workload has no `kind`")
            .label("kubectl refuses this")
            .help("add a line such as `kind: Deployment`"),
        NearMiss::OddSpace { span, character } => {
            Finding::rejected(span, format!("this key has the invisible character {} in it", visible(*character)))
                .label("YAML does not take it for a space")
                .help("type the spaces of this line anew: text that is copied from a web page often has such characters")
        }
    }
}

fn visible(character: char) -> String {
    if character.is_ascii() || character.is_alphanumeric() {
        character.to_string()
    } else {
        format!("<U+{:04X}>", u32::from(character))
    }
}
