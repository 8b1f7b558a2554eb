// Usage: modelina.js DOCUMENT...
// Fails unless Modelina's C# for each AsyncAPI document has well-named classes of
// their own for every version, and no 32-bit integer that the schema did not ask for.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { CSharpGenerator } from "@asyncapi/modelina";

/**
 * Returns the start of a version's class names, such as OrderPlacedV1.
 * @param {string} folder
 * @returns {string}
 */
function classPrefix(folder) {
  return folder.replace(/(?:^|[^A-Za-z0-9]+)(.)/g, (_, /** @type {string} */ first) => first.toUpperCase());
}

for (const file of process.argv.slice(2)) {
  const document = await readFile(file, "utf8");
  const prefixes = [...document.matchAll(/^ +x-folder: (\S+)$/gm)].map((match) => classPrefix(match[1]));
  assert.ok(prefixes.length > 0, `${file} has no message`);

  // With several messages, Modelina also returns an empty model for the channel.
  const models = (await new CSharpGenerator().generate(document)).filter((model) => model.result !== "");
  const sources = new Map(models.map((model) => [model.modelName, model.result]));
  for (const prefix of prefixes) {
    assert.match(sources.get(`${prefix}Event`) ?? "", new RegExp(`private ${prefix}Data data;`), `${file}: ${prefix}Event`);
    assert.ok(sources.has(`${prefix}Data`), `${file} gives no class ${prefix}Data`);
  }
  for (const [name, source] of sources) {
    assert.ok(prefixes.some((prefix) => name.startsWith(prefix)), `${file} gives a class named ${name}`);
    assert.ok(document.includes("format: int32") || !/private int\b/.test(source), `${name} has a 32-bit integer`);
  }
  console.log(`${file}: ${[...sources.keys()].join(", ")}`);
}
