"""A released migration never changes, except to follow something that it imports to a new module."""

import ast
import hashlib


def migration_digests(checkout):
    patterns = ("*/migrations/[0-9]*.py", "hub/*/migrations/[0-9]*.py")
    paths = sorted(path for pattern in patterns for path in checkout.glob(pattern))
    return {
        path.relative_to(checkout).as_posix(): digest_without_imports(path.read_text("utf-8"))
        for path in paths
    }


def digest_without_imports(source):
    lines, modules = source.splitlines(), []
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            del lines[node.lineno - 1 : node.end_lineno]
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
    text = "\n".join(line for line in lines if line)
    # Django writes `import a.b` and then `a.b.function`, so a move changes both.
    for module in sorted(modules, key=len, reverse=True):
        text = text.replace(f"{module}.", "")
    return hashlib.sha256(text.encode()).hexdigest()
