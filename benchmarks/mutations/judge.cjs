// Type-checks the files that each line of standard input lists, and prints the errors as JSON.
// It is tsc's checker with `strict` on, kept running so that the standard library is parsed once.
const fs = require("fs"), path = require("path"), ts = require("typescript");

const options = { strict: true, noEmit: true, skipLibCheck: true, types: [], target: 99, module: 99, moduleResolution: 100 };
options.allowImportingTsExtensions = true;
const sources = () => ts.sys.readDirectory(process.cwd(), [".ts"]);
const service = ts.createLanguageService({
  ...ts.sys,
  useCaseSensitiveFileNames: () => true,
  getCompilationSettings: () => options,
  getDefaultLibFileName: ts.getDefaultLibFilePath,
  getScriptFileNames: sources,
  getScriptVersion: (file) => String(fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs),
  getScriptSnapshot: (file) => (fs.existsSync(file) ? ts.ScriptSnapshot.fromString(ts.sys.readFile(file)) : undefined),
});

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const program = service.getProgram();
  const errors = JSON.parse(line).flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(path.resolve(file))));
  const row = (error) => [
    path.relative(".", error.file.fileName),
    error.file.getLineAndCharacterOfPosition(error.start).line + 1,
    ts.flattenDiagnosticMessageText(error.messageText, " "),
  ];
  console.log(JSON.stringify(errors.map(row)));
});
