import type { RootContent } from "hast";
import type { ReactNode } from "react";
import bash from "refractor/bash";
import { refractor } from "refractor/core";
import cpp from "refractor/cpp";
import css from "refractor/css";
import go from "refractor/go";
import java from "refractor/java";
import json from "refractor/json";
import python from "refractor/python";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import sql from "refractor/sql";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import yaml from "refractor/yaml";

for (const language of [bash, cpp, css, go, java, json, python, ruby, rust, sql, toml, tsx, yaml]) {
  refractor.register(language);
}
refractor.alias({ c: ["h"], cpp: ["cc", "hpp"], javascript: ["mjs", "cjs"], rust: ["rs"] });

/** Colours one line by its file's extension, or by a language's name. Each line is read alone, so only those in view cost anything. */
export function highlight(text: string, path: string): ReactNode {
  const language = path.slice(path.lastIndexOf(".") + 1);
  if (text.length > 300 || !refractor.listLanguages().includes(language)) return text;
  return refractor.highlight(text, language).children.map(render);
}

function render(node: RootContent, index: number): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const [, kind] = node.properties.className as string[];
  return (
    <span key={index} data-token={kind}>
      {node.children.map(render)}
    </span>
  );
}
