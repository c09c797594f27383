// Prints a row (see rows.py) for each call in the Java files under the current folder, from javac.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Calls extends TreePathScanner<Void, Void> {
    static final Path ROOT = Path.of("").toAbsolutePath();
    static final Map<CompilationUnitTree, String> TEXTS = new HashMap<>();
    static JavacTask task;
    static Trees trees;

    public static void main(String[] arguments) throws Exception {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var manager = compiler.getStandardFileManager(null, null, null);
        var paths = Files.walk(ROOT).filter(path -> path.toString().matches(".*/\\w+\\.java")).sorted().toList();
        if (paths.isEmpty()) return;
        // Without the last option, one missing import would stop javac before it resolves any call.
        var options = List.of("-proc:none", "-nowarn", "-encoding", "UTF-8", "-XDshould-stop.ifError=FLOW");
        DiagnosticListener<JavaFileObject> errors = each -> {
            if (each.getKind() == Diagnostic.Kind.ERROR) System.err.println(each.toString().lines().findFirst().get());
        };
        task = (JavacTask) compiler.getTask(null, manager, errors, options, null, manager.getJavaFileObjectsFromPaths(paths));
        trees = Trees.instance(task);
        for (var unit : task.parse()) TEXTS.put(unit, unit.getSourceFile().getCharContent(true).toString());
        task.analyze();
        for (var unit : TEXTS.keySet()) new Calls().scan(unit, null);
    }

    @Override public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
        print(call.getMethodSelect());
        return super.visitMethodInvocation(call, unused);
    }

    @Override public Void visitNewClass(NewClassTree call, Void unused) {
        print(call.getIdentifier() instanceof ParameterizedTypeTree generic ? generic.getType() : call.getIdentifier());
        return super.visitNewClass(call, unused);
    }

    @Override public Void visitMemberReference(MemberReferenceTree reference, Void unused) {
        print(reference.getMode() == MemberReferenceTree.ReferenceMode.NEW ? reference.getQualifierExpression() : reference);
        return super.visitMemberReference(reference, unused);
    }

    void print(Tree callee) {
        var unit = getCurrentPath().getCompilationUnit();
        var name = callee.toString().replaceAll("(?s).*[.:>]", "");
        var end = trees.getSourcePositions().getEndPosition(unit, callee);
        // A call that javac added has no end.
        if (end < 0 || !name.matches("[\\w$]+") || name.equals("this") || name.equals("super")) return;
        System.out.println(place(unit, end - 1) + "\t" + name + "\t" + target(trees.getElement(getCurrentPath())));
    }

    static String target(Element called) {
        if (!(called instanceof ExecutableElement)) return "?\t0";
        if (called.getKind() != ElementKind.CONSTRUCTOR) return declared(called);
        var made = (TypeElement) called.getEnclosingElement();
        if (made.getNestingKind() != NestingKind.ANONYMOUS) return declared(made);
        return declared(task.getTypes().asElement(made.getInterfaces().isEmpty() ? made.getSuperclass() : made.getInterfaces().get(0)));
    }

    static String declared(Element element) {
        var path = trees.getPath(element);
        if (path == null) return "-\t0";
        var unit = path.getCompilationUnit();
        var modifiers = path.getLeaf() instanceof MethodTree method ? method.getModifiers() : ((ClassTree) path.getLeaf()).getModifiers();
        // The API has no position for a name, so it is looked for after the annotations.
        var positions = trees.getSourcePositions();
        var start = Math.max(positions.getStartPosition(unit, path.getLeaf()), positions.getEndPosition(unit, modifiers));
        var name = Pattern.compile("(?<![\\w$])" + Pattern.quote(element.getSimpleName().toString()) + "(?![\\w$])").matcher(TEXTS.get(unit));
        return name.find((int) start) ? place(unit, name.start()) : "?\t0";
    }

    static String place(CompilationUnitTree unit, long offset) {
        return ROOT.relativize(Path.of(unit.getSourceFile().toUri())) + "\t" + unit.getLineMap().getLineNumber(offset);
    }
}
