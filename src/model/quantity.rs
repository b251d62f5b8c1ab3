//! Kubernetes' quantities, such as `500m` and `256Mi`.

/// Exact enough to compare two of them.
pub fn quantity(text: &str) -> Option<f64> {
    let units = ["K", "M", "G", "T", "P", "E"].into_iter().zip(1..);
    for (unit, power) in units {
        if let Some(number) = text.strip_suffix('i').and_then(|rest| rest.strip_suffix(unit)) {
            return Some(number.parse::<f64>().ok()? * 1024f64.powi(power));
        }
    }
    let units = ['n', 'u', 'm', ' ', 'k', 'M', 'G', 'T', 'P', 'E'].into_iter().zip(-3..);
    for (unit, power) in units {
        if let Some(number) = text.strip_suffix(unit) {
            return format!("{number}e{}", power * 3).parse().ok();
        }
    }
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_value() {
        for (text, value) in [("2", 2.0), ("1500m", 1.5), ("1k", 1e3), ("2Mi", 2_097_152.0), ("12e2", 1200.0)]
        {
            assert_eq!(quantity(text), Some(value), "{text}");
        }
        assert_eq!(quantity("much"), None);
    }
}
