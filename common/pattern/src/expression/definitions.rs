//! The order in which to check definitions, which may use each other in any order.

use foldhash::HashMap;

use crate::Problem;
use crate::syntax::expression::parse;
use crate::syntax::{Excerpt, Form, Setting, Tree, quoted};

/// The parsed definitions, each after those that it uses.
pub(super) fn in_order<'a>(
    define: &[(&'a str, &'a str)],
) -> Result<Vec<(&'a str, Tree<'a>)>, Problem> {
    let trees = define
        .iter()
        .map(|&(name, text)| parse(Excerpt::whole(Setting::Define(name), text)))
        .collect::<Result<Vec<_>, _>>()?;
    let index_of: HashMap<&str, usize> = define.iter().map(|&(name, _)| name).zip(0..).collect();
    let mut uses: Vec<_> = trees.iter().map(|tree| tree.names().into_iter()).collect();

    // Depth first, on a stack of its own: a chain of definitions may be very long.
    let mut rank: Vec<Option<usize>> = vec![None; define.len()];
    let mut entered = vec![false; define.len()];
    let mut ranked = 0;
    for root in 0..define.len() {
        let mut path = vec![root];
        while let Some(&current) = path.last().filter(|&&last| rank[last].is_none()) {
            entered[current] = true;
            let Some((name, excerpt)) = uses[current].next() else {
                rank[current] = Some(ranked);
                ranked += 1;
                path.pop();
                continue;
            };
            match index_of.get(name).filter(|&&used| rank[used].is_none()) {
                Some(&used) if entered[used] => {
                    let around = path.iter().skip_while(|&&index| index != used);
                    let is_one_call = matches!(&trees[current].form, Form::Call(name, _)
                        if matches!(name.text(), "prev" | "last"));
                    let names = around.map(|&index| define[index].0).collect();
                    return Err(cycle(names, excerpt, is_one_call && used == current));
                }
                Some(&used) => path.push(used),
                None => {}
            }
        }
    }

    let mut ordered: Vec<_> = rank.into_iter().zip(define.iter().zip(trees)).collect();
    ordered.sort_by_key(|&(rank, _)| rank);
    Ok(ordered
        .into_iter()
        .map(|(_, (&(name, _), tree))| (name, tree))
        .collect())
}

fn cycle(names: Vec<&str>, excerpt: Excerpt, is_one_call: bool) -> Problem {
    const SHOWN: usize = 8;
    let first = quoted(names[0]);
    let mut steps: Vec<String> = names.iter().take(SHOWN).map(|name| quoted(name)).collect();
    if names.len() > SHOWN {
        steps.push("…".to_owned());
    }
    let steps = steps.join(" → ");
    let function = excerpt
        .text_before()
        .trim_end()
        .strip_suffix('(')
        .map(str::trim_end);
    // Where the call is all there is, as in `x = "last(x)"`, the column was meant.
    let is_earlier_value = !is_one_call
        && function.is_some_and(|before| before.ends_with("prev") || before.ends_with("last"));
    let help = if is_earlier_value {
        "a definition cannot use its own earlier values: a running total is `sum(x)`, \
         and there are `count`, `mean`, `lowest`, `highest` and `last(if(c, x))`"
    } else if names.len() == 1 {
        "a definition hides the column of the same name, so give it another name"
    } else {
        "rewrite one of these so that it does not use the next"
    };
    excerpt
        .problem(format!(
            "{first} is defined in terms of itself, in the cycle {steps} → {first}"
        ))
        .help(help)
}
