// Fails unless the official parser accepts every AsyncAPI document named in the arguments.
import { readFile } from "node:fs/promises";
import { Parser } from "@asyncapi/parser";

const severityError = 0;

for (const file of process.argv.slice(2)) {
  const { document, diagnostics } = await new Parser().parse(await readFile(file, "utf8"));
  const errors = diagnostics.filter((d) => d.severity === severityError);
  for (const { code, message, path } of errors) {
    console.error(`${file}: ${path.join("/")}: ${code}: ${message}`);
  }
  if (document && errors.length === 0) {
    console.log(`${file}: accepted; messages: ${document.allMessages().length}`);
  } else {
    process.exitCode = 1;
  }
}
