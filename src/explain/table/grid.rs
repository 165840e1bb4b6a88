//! The table's geometry: the widths of its columns, and the layout of a line and of the head.

use crate::model::text::one_line;
use crate::report::Style;
use crate::report::coverage::Pool;
use crate::report::paint::{BOLD, FAINT, PLAIN, Painted};

const TOTAL: &str = "TOTAL";
/// The column of totals, with two spaces on each side.
const TOTAL_WIDTH: usize = TOTAL.len() + 4;
/// Names are cut before they leave room for fewer pools than this.
const MIN_COLUMNS: usize = 5;
const MIN_NAME_WIDTH: usize = 12;

/// The widths that are known before the pools are.
pub(super) struct Widths {
    page: usize,
    name: usize,
    /// The least that a pool's column needs.
    cell: usize,
}

impl Widths {
    pub fn new(page: usize, longest_name: usize, nodes: usize) -> Self {
        // A cell holds a count, a space and a letter, and two spaces follow it.
        let cell = nodes.to_string().len() + 4;
        let room = page.saturating_sub(TOTAL_WIDTH);
        let name = longest_name
            .min(room.saturating_sub(MIN_COLUMNS * cell))
            .min(room * 2 / 3)
            .max(MIN_NAME_WIDTH);
        Self { page, name, cell }
    }

    /// How many pools fit side by side.
    pub fn max_columns(&self) -> usize {
        self.room_for_pools() / self.cell
    }

    fn room_for_pools(&self) -> usize {
        self.page.saturating_sub(TOTAL_WIDTH + self.name)
    }

    /// The width of a column that has the pool's name on top.
    fn titled_cell(&self, pool: &Pool) -> usize {
        (one_line(&pool.name).chars().count() + 2).max(self.cell)
    }
}

/// Lays out lines of a name, a total and a cell for each pool.
pub(super) struct Grid<'a> {
    pub style: Style,
    pools: &'a [Pool],
    widths: Widths,
    column_widths: Vec<usize>,
    /// The pools' names fit side by side. Otherwise they go down in steps.
    titles_fit: bool,
}

impl<'a> Grid<'a> {
    pub fn new(style: Style, widths: Widths, pools: &'a [Pool]) -> Self {
        let titled: Vec<_> = pools.iter().map(|pool| widths.titled_cell(pool)).collect();
        let titles_fit = titled.iter().sum::<usize>() <= widths.room_for_pools();
        let column_widths = if titles_fit {
            titled
        } else {
            vec![widths.cell; pools.len()]
        };
        Self {
            style,
            pools,
            widths,
            column_widths,
            titles_fit,
        }
    }

    pub fn line(
        &self,
        name: Painted,
        total: Painted,
        cells: impl IntoIterator<Item = Painted>,
    ) -> String {
        let name = Painted::new(name.colour, cut_middle(&name.text, self.widths.name));
        let aligned_total = format!("{:>width$}", total.text, width = TOTAL.len());
        let mut line = self.pad(&name, self.widths.name);
        line += &format!("  {}  ", self.style.paint(total.colour, &aligned_total));
        for (cell, width) in cells.into_iter().zip(&self.column_widths) {
            line += &self.pad(&cell, *width);
        }
        line
    }

    /// The names of the pools, and how many nodes each has.
    pub fn head(&self) -> Vec<String> {
        let total = Painted::new(BOLD, TOTAL);
        let mut lines = Vec::new();
        if self.titles_fit {
            let pools = self.pools.iter();
            let titles = pools.map(|pool| Painted::new(BOLD, one_line(&pool.name)));
            lines.push(self.line(blank(), total, titles));
        } else {
            lines.extend((0..self.pools.len()).map(|column| self.stepped_title(column)));
            lines.push(self.line(blank(), total, rules(self.pools.len())));
        }
        lines.push(self.node_counts());
        lines
    }

    /// A pool's name on a line of its own, after the rules that lead down from the names before it.
    fn stepped_title(&self, column: usize) -> String {
        let before: usize = self.column_widths[..column].iter().sum();
        let room = self.widths.room_for_pools().saturating_sub(before);
        let room = room.max(self.column_widths[column]);
        let mut cells = rules(column);
        let title = cut_middle(&self.pools[column].name, room);
        cells.push(Painted::new(BOLD, title));
        self.line(blank(), blank(), cells)
    }

    fn node_counts(&self) -> String {
        let counts = self.pools.iter().map(|pool| pool.nodes);
        let total: usize = counts.clone().sum();
        self.line(
            Painted::new(FAINT, "nodes"),
            Painted::new(FAINT, total.to_string()),
            counts.map(|nodes| Painted::new(FAINT, nodes.to_string())),
        )
    }

    fn pad(&self, cell: &Painted, width: usize) -> String {
        let padding = width.saturating_sub(cell.text.chars().count());
        self.style.paint(cell.colour, &cell.text) + &" ".repeat(padding)
    }
}

fn blank() -> Painted {
    Painted::new(PLAIN, "")
}

fn rules(columns: usize) -> Vec<Painted> {
    vec![Painted::new(FAINT, "│"); columns]
}

/// Cuts text to `width` characters. The middle goes, since names differ most at their ends.
fn cut_middle(text: &str, width: usize) -> String {
    let characters: Vec<char> = one_line(text).chars().collect();
    if characters.len() <= width {
        return characters.into_iter().collect();
    }
    let head = &characters[..width / 2];
    let tail_length = width.saturating_sub(head.len() + 1);
    let tail = &characters[characters.len() - tail_length..];
    head.iter().chain(&['…']).chain(tail).collect()
}
