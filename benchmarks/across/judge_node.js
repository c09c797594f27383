// Asks the TypeScript compiler where each call leads: node judge_node.js FAMILY_FOLDER TOOLS_FOLDER
const fs = require("fs"), path = require("path");
const [folder, tools] = process.argv.slice(2).map((each) => path.resolve(each));
const ts = require(path.join(tools, "node_modules/typescript"));

const paths = {};
for (const project of fs.readdirSync(folder)) {
  const { name } = JSON.parse(fs.readFileSync(path.join(folder, project, "package.json")));
  paths[name] = ["index", project].map((entry) => path.join(folder, project, `src/${entry}.ts`));
  paths[`${name}/*`] = [path.join(folder, project, "src/*")];
}
const files = ts.sys.readDirectory(folder, [".ts", ".tsx"]);
const program = ts.createProgram(files, { paths, strict: true, target: ts.ScriptTarget.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler });
const checker = program.getTypeChecker();

function visit(file, node) {
  if (ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isJsxOpeningLikeElement(node)) {
    const callee = node.tagName ?? node.expression;
    const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
    let symbol = ts.isIdentifier(name) && checker.getSymbolAtLocation(name);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const line = file.getLineAndCharacterOfPosition(name.getStart(file)).line + 1;
    for (const each of (symbol && symbol.declarations) || [])
      console.log([file.fileName, line, each.getSourceFile().fileName, each.name?.text ?? "", 0].join("\t"));
  }
  ts.forEachChild(node, (child) => visit(file, child));
}
for (const name of files) visit(program.getSourceFile(name), program.getSourceFile(name));
