// Parses each feature named on the command line, and prints the steps of its scenarios as JSON.
const { readFileSync } = require('node:fs');
(async () => {
  const { AstBuilder, GherkinClassicTokenMatcher, Parser, compile } = await import('@cucumber/gherkin');
  const newId = () => crypto.randomUUID();
  const parser = new Parser(new AstBuilder(newId), new GherkinClassicTokenMatcher());
  const scenarios = process.argv.slice(2).flatMap((file) => compile(parser.parse(readFileSync(file, 'utf8')), file, newId));
  console.log(JSON.stringify(scenarios.map((scenario) => scenario.steps.map((step) => step.text))));
})();
