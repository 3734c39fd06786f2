//! Where a thread's id ends and its time begins. Within a process, tids ascend, no time is above
//! the process's, and one equals it.

/// Linux's largest `pid_max`.
const LARGEST_TID: i32 = 4_194_304;
pub(super) const MOST_ID_DIGITS: usize = 7;

/// One way to read a row.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    tid: i32,
    time: f64,
    pub tid_text: &'a str,
    pub time_text: &'a str,
}

pub(super) enum Readings<'a> {
    None,
    One {
        picks: Vec<Choice<'a>>,
        guessed: bool,
    },
    Several,
}

/// Digits with no leading zero, and perhaps decimals.
pub(super) fn is_time(text: &str) -> bool {
    let (whole, decimals) = text.split_once('.').unwrap_or((text, "0"));
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    digits(whole)
        && digits(decimals)
        && decimals.len() <= 2
        && (whole == "0" || !whole.starts_with('0'))
}

pub(super) fn choices(text: &str, known_tid: Option<i32>) -> Vec<Choice<'_>> {
    let tid_lengths = match known_tid {
        Some(_) => 0..=0,
        None => 1..=MOST_ID_DIGITS,
    };
    tid_lengths
        .filter_map(|tid_len| split_after(tid_len, text, known_tid))
        .collect()
}

/// Reads the first `tid_len` digits of `text` as a thread's id, and the rest as its time.
fn split_after(tid_len: usize, text: &str, known_tid: Option<i32>) -> Option<Choice<'_>> {
    let (tid_text, time_text) = text.split_at_checked(tid_len)?;
    if !is_time(time_text) || tid_text.starts_with('0') {
        return None;
    }
    let written_tid = tid_text
        .parse()
        .ok()
        .filter(|tid| (1..=LARGEST_TID).contains(tid));
    Some(Choice {
        tid: known_tid.or(written_tid)?,
        time: time_text.parse().ok()?,
        tid_text,
        time_text,
    })
}

pub(super) fn solve<'a>(rows: &[Vec<Choice<'a>>], pid: i32, longest: f64) -> Readings<'a> {
    match search(rows, longest, |_| true) {
        Readings::Several => {}
        certain => return certain,
    }
    // Threads are created after their process, so a tid ten times the pid is a misreading. Under a
    // small pid both readings are near, and the question stays open.
    let near = pid..=pid.saturating_add(pid.max(1000));
    match search(rows, longest, |tid| near.contains(&tid)) {
        Readings::One { picks, .. } => Readings::One {
            picks,
            guessed: true,
        },
        _ => Readings::Several,
    }
}

/// The readings of the rows so far that end in one choice.
#[derive(Clone, Copy)]
struct Path<'a> {
    choice: Choice<'a>,
    /// Whether a thread so far has the process's time.
    reached: bool,
    count: u8,
    previous: usize,
}

fn search<'a>(
    rows: &[Vec<Choice<'a>>],
    longest: f64,
    allowed: impl Fn(i32) -> bool,
) -> Readings<'a> {
    let origin = Choice {
        tid: -1,
        time: 0.0,
        tid_text: "",
        time_text: "",
    };
    let mut paths = vec![Path {
        choice: origin,
        reached: false,
        count: 1,
        previous: 0,
    }];
    let mut layer = 0..1;
    for choices in rows {
        for &choice in choices
            .iter()
            .filter(|choice| choice.time <= longest && allowed(choice.tid))
        {
            for reached in [false, true] {
                let mut path = Path {
                    choice,
                    reached,
                    count: 0,
                    previous: 0,
                };
                for previous in layer.clone() {
                    let before = paths[previous];
                    // A tid that its label spells out needs no order to be certain.
                    let ascends = before.choice.tid < choice.tid || choice.tid_text.is_empty();
                    if ascends && reached == (before.reached || choice.time == longest) {
                        path.count = path.count.saturating_add(before.count);
                        path.previous = previous;
                    }
                }
                if path.count > 0 {
                    paths.push(path);
                }
            }
        }
        layer = layer.end..paths.len();
    }
    let ends: Vec<usize> = layer.filter(|&place| paths[place].reached).collect();
    match ends[..] {
        [] => Readings::None,
        [end] if paths[end].count == 1 => {
            let back = std::iter::successors(Some(end), |&place| Some(paths[place].previous));
            let mut picks: Vec<_> = back
                .take(rows.len())
                .map(|place| paths[place].choice)
                .collect();
            picks.reverse();
            Readings::One {
                picks,
                guessed: false,
            }
        }
        _ => Readings::Several,
    }
}
