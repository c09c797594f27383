// Prints a row (see rows.py) for each call in the current folder's files with the given suffixes, from tsc's checker.
const path = require("path");
let ts;
try {
  ts = require("typescript");
} catch {
  console.error("The npm package typescript is not on NODE_PATH.");
  process.exit(1);
}

const files = ts.sys.readDirectory(process.cwd(), process.argv.slice(2), ["**/node_modules"]);
const options = { strict: true, allowJs: true, types: [], jsx: "preserve", target: "esnext", module: "preserve" };
const program = ts.createProgram(files, ts.convertCompilerOptionsFromJson(options, ".").options);
const checker = program.getTypeChecker();

const isCode = (node) => ts.isFunctionLike(node) || ts.isClassLike(node);
const assignedValue = (node) => [node, node.parent].find(ts.isBinaryExpression)?.right;

function place(node) {
  const file = node.getSourceFile();
  return [path.relative(".", file.fileName), file.getLineAndCharacterOfPosition(node.getStart()).line + 1];
}

function calledName(node) {
  const isComponent = ts.isJsxOpeningLikeElement(node) && !/^[a-z][^.]*$/.test(node.tagName.getText());
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isDecorator(node);
  let callee = isCall ? node.expression : isComponent ? node.tagName : ts.isTaggedTemplateExpression(node) && node.tag;
  while (callee && (ts.isNonNullExpression(callee) || ts.isParenthesizedExpression(callee))) callee = callee.expression;
  if (callee && ts.isPropertyAccessExpression(callee)) callee = callee.name;
  return callee && ts.isMemberName(callee) && callee;
}

// An import, `{ name }` and a top-level `a.b = c` only pass a definition on.
function original(symbol) {
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const node = symbol?.valueDeclaration;
  if (!node || ts.isSourceFile(node)) return symbol;
  if (ts.isShorthandPropertyAssignment(node)) return original(checker.getShorthandAssignmentValueSymbol(node));
  const value = !ts.findAncestor(node, isCode) && assignedValue(node);
  const named = value && !isCode(value) && checker.getTypeAtLocation(value).symbol;
  return named?.valueDeclaration && isCode(named.valueDeclaration) ? named : symbol;
}

function isDefinition(node) {
  const isTopLevel = !ts.findAncestor(node, isCode);
  if (ts.isVariableDeclaration(node) || ts.isBindingElement(node) || ts.isExportAssignment(node)) return isTopLevel;
  if (ts.isParameter(node) || ts.isAccessor(node)) return false;
  // A property is a method if it is written as a function, or is declared by an interface or a type.
  const value = assignedValue(node) ?? node.initializer;
  return isCode(node) || ts.isPropertySignature(node) || (value && isCode(value)) || (assignedValue(node) && isTopLevel);
}

function targets(name) {
  const symbol = original(checker.getSymbolAtLocation(name));
  // A member of a union has one root for each of its types.
  const roots = symbol ? checker.getRootSymbols(symbol).map(original) : [];
  const declared = roots.map((root) => root.declarations?.find((each) => ts.isFunctionLike(each) && each.body) ?? root.valueDeclaration);
  const found = declared.filter(Boolean).map((node) => {
    const inside = !ts.isSourceFile(node) && files.includes(node.getSourceFile().fileName);
    return inside && isDefinition(node) ? place(ts.getNameOfDeclaration(node) ?? node) : ["-", 0];
  });
  return found.length ? found : [["?", 0]];
}

function visit(node) {
  const name = calledName(node);
  if (name) for (const target of targets(name)) console.log([...place(name), name.text, ...target].join("\t"));
  ts.forEachChild(node, visit);
}
for (const file of files) visit(program.getSourceFile(file));
