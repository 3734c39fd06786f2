//! What a column's values stand for. It is declared with the column, and travels with a result.

/// Which way a figure improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// A higher figure is better, as for a balance.
    Higher,
    /// A lower figure is better, as for a time.
    Lower,
}

impl Better {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Higher => "higher",
            Self::Lower => "lower",
        }
    }
}

impl std::str::FromStr for Better {
    type Err = crate::base::error::Error;

    /// `higher` or `lower`.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = [Self::Higher, Self::Lower]
            .into_iter()
            .find(|better| better.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Self::Err::usage("better is `higher` or `lower`"))
    }
}

/// What people are shown besides the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Plain,
    /// 1 is perfect, and a low one is coloured.
    Balance,
    /// Shown by its first digits, which also match it.
    RunId,
    /// Always in lower case, so matched in any.
    LowerCase,
    /// `better` or `worse`, coloured.
    Verdict,
    /// A function's name, which a terminal shortens.
    Symbol,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub unit: Option<&'static str>,
    /// `None` leaves them to the size of the values.
    pub decimals: Option<usize>,
    pub better: Option<Better>,
    pub role: Role,
    /// What heads the column for people, where its name could mislead.
    pub title: Option<&'static str>,
}

impl Meaning {
    pub const PLAIN: Self = Self {
        unit: None,
        decimals: None,
        better: None,
        role: Role::Plain,
        title: None,
    };
    pub const SECONDS: Self = Self::figure(Some("s"), Some(2), Better::Lower);
    pub const PERCENT: Self = Self::figure(Some("%"), Some(2), Better::Lower);
    pub const CORE_HOURS: Self = Self::figure(Some("core hours"), None, Better::Lower);
    pub const RATIO: Self = Self::figure(None, Some(3), Better::Lower);
    pub const EFFICIENCY: Self = Self::figure(None, Some(3), Better::Higher);
    /// A factor or a count of which more is better.
    pub const GAIN: Self = Self::figure(None, Some(2), Better::Higher);
    /// A speed-up that is still to be had.
    pub const POTENTIAL: Self = Self::figure(None, Some(2), Better::Lower);
    pub const GOOD_PERCENT: Self = Self::figure(Some("%"), Some(2), Better::Higher);
    pub const BALANCE: Self = Self {
        role: Role::Balance,
        ..Self::EFFICIENCY
    };
    pub const RUN_ID: Self = Self {
        role: Role::RunId,
        ..Self::PLAIN
    };
    pub const LOWER_CASE: Self = Self {
        role: Role::LowerCase,
        ..Self::PLAIN
    };
    pub const VERDICT: Self = Self {
        role: Role::Verdict,
        ..Self::PLAIN
    };
    pub const SYMBOL: Self = Self {
        role: Role::Symbol,
        ..Self::PLAIN
    };

    pub const fn rounded(decimals: usize) -> Self {
        Self {
            decimals: Some(decimals),
            ..Self::PLAIN
        }
    }

    const fn figure(unit: Option<&'static str>, decimals: Option<usize>, better: Better) -> Self {
        Self {
            unit,
            decimals,
            better: Some(better),
            role: Role::Plain,
            title: None,
        }
    }

    /// The meaning of a sum or a spread of such values, which has their unit and no more.
    pub fn unit_only(self) -> Self {
        if self.unit.is_none() {
            return Self::PLAIN;
        }
        Self {
            unit: self.unit,
            decimals: self.decimals,
            ..Self::PLAIN
        }
    }

    /// The decimals to show `numbers` with.
    pub fn decimals_for(self, numbers: impl IntoIterator<Item = f64>) -> usize {
        if let Some(decimals) = self.decimals {
            return decimals;
        }
        let mut largest = 0.0_f64;
        let mut are_whole = true;
        for number in numbers.into_iter().filter(|number| number.is_finite()) {
            largest = largest.max(number.abs());
            are_whole &= number.fract() == 0.0;
        }
        match largest {
            _ if are_whole => 0,
            1000.0.. => 1,
            10.0.. => 2,
            0.01.. => 3,
            tiny => (2.0 - tiny.log10().floor()).min(9.0) as usize,
        }
    }
}
