// Colours SQL. It changes no character, so a wrong guess costs only a colour.
import { el } from "./dom.js";

const KEYWORDS = new Set(
  `all alter analyze and as asc asof between by case close connection create cross default delete
  desc discard distinct drop else emit end envelope except exists explain false filter for format
  from full group having hop in index inner insert intersect interval into is join kafka key lateral
  left like limit materialized not null offset on or order outer over partition primary recursive
  replace right select session set show sink source table then topic true tumble union update upsert
  using values view watermark when where window with`.split(/\s+/),
);

const TOKENS =
  /(?<comment>--.*|\/\*[\s\S]*?(?:\*\/|$))|(?<string>'[^']*'?)|"[^"]*"?|(?<number>\d[\d.]*)|(?<word>\w+)|[^-/'"\w]+|[\s\S]/g;

/** @param {string} sql */
export function highlight(sql) {
  return [...sql.matchAll(TOKENS)].map(({ 0: text, groups = {} }) => {
    const kind = KEYWORDS.has(groups.word?.toLowerCase())
      ? "keyword"
      : ["comment", "string", "number"].find((name) => groups[name]);
    return kind ? el("span", { class: `sql-${kind}` }, text) : text;
  });
}
