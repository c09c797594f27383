// Asks javac where each call of a method leads: java JudgeJava.java FAMILY_FOLDER
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.List;
import javax.lang.model.element.*;
import javax.tools.*;

class JudgeJava {
    public static void main(String[] words) throws Exception {
        var compiler = ToolProvider.getSystemJavaCompiler();
        var paths = Files.walk(Path.of(words[0])).filter(each -> each.toString().endsWith(".java")).toList();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
        var task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, List.of("-encoding", "UTF-8"), null, files);
        var units = task.parse();
        task.analyze();
        var trees = Trees.instance(task);
        var positions = trees.getSourcePositions();
        for (var unit : units) {
            new TreePathScanner<Void, Void>() {
                public Void visitMethodInvocation(MethodInvocationTree call, Void none) {
                    var method = trees.getElement(new TreePath(getCurrentPath(), call.getMethodSelect()));
                    if (method != null && method.getKind() == ElementKind.METHOD) {
                        var line = unit.getLineMap().getLineNumber(positions.getEndPosition(unit, call.getMethodSelect()));
                        var file = "outside";
                        long targetLine = 0;
                        var target = trees.getPath(method);
                        if (target != null && target.getLeaf() instanceof MethodTree declared) {
                            var home = target.getCompilationUnit();
                            file = home.getSourceFile().getName();
                            targetLine = home.getLineMap().getLineNumber(positions.getEndPosition(home, declared.getReturnType()));
                        }
                        System.out.printf("%s\t%d\t%s\t%s\t%d%n", unit.getSourceFile().getName(), line, file, method.getSimpleName(), targetLine);
                    }
                    return super.visitMethodInvocation(call, none);
                }
            }.scan(unit, null);
        }
    }
}
