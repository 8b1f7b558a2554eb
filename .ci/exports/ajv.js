// Usage: ajv.js SCHEMA EVENTS [EXPECTED...]
// Fails unless Ajv compiles the reader's schema and accepts every line of EVENTS.
// Each EXPECTED text must occur in some event, to show that the test covers it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";

const [schemaFile, eventsFile, ...expected] = process.argv.slice(2);

// Unknown keywords and formats stay errors. Only Ajv's advice on style is turned off.
const ajv = new Ajv2020({ strictTypes: false, strictTuples: false, allowMatchingProperties: true });
formats.default(ajv);
const validate = ajv.compile(JSON.parse(await readFile(schemaFile, "utf8")));

const text = await readFile(eventsFile, "utf8");
const lines = text.trim().split("\n");
for (const line of lines) {
  /** @type {Record<string, unknown>} */
  const event = JSON.parse(line);
  assert.ok(!validate({ ...event, data: "not a payload" }), `${schemaFile} accepts any payload`);
  assert.ok(validate(event), `${schemaFile} refuses ${line}: ${ajv.errorsText(validate.errors)}`);
}
for (const part of expected) {
  assert.ok(text.includes(part), `no event has ${part}`);
}
console.log(`${schemaFile}: accepts ${lines.length} events`);
