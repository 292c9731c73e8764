//! Tests the comparison of APIs, in each language.

use super::*;
use crate::services::syntax::Language::*;

/// Each row is `old ==> new ==> changes`. `!` marks a breaking change; `+` and `-` come and go,
/// `(` is of the parameters, `>` of the result and `:` of a type.
fn check(language: Language, rows: &str) {
    let mut wrong = Vec::new();
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let parts = Vec::from_iter(row.split(" ==>").map(|part| part.trim().replace('¶', "\n")));
        let brief = |change: &Change| {
            let sign = ["+", "-", "(", ">", ":"][change.kind as usize];
            format!(
                "{}{sign}{}",
                if change.severity == Severity::Major { "!" } else { "" },
                change.element
            )
        };
        let found = changes(language, &parts[0], &parts[1])
            .unwrap_or_else(|error| panic!("{row}: {error}"));
        if Vec::from_iter(found.iter().map(brief)).join(" ") != parts[2] {
            wrong.push(format!(
                "{row}\n    {:?}",
                Vec::from_iter(found.iter().map(|change| &change.description))
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn typescript() {
    check(
        TypeScript,
        r#"
        export function f(a:'x'|'y',b={k:1}):void{} ==> /** f */ export function f(¶z: | "y" | "x", // z¶b = { k: 1, },¶): void { g() } ==>
        export function f<T>(a: T, g: (x: T) => T) {} ==> export const f = <U>(a: U, g: (y: U) => U) => {} ==>
        export function f(a) {} ==> function f(a) {} ==> !-f
        export function f(a) {}; function g() {} ==> export function f(a, b?, c = 1, ...d) {} ==> (f
        export function f(a?) {} ==> export function f(a) {} ==> !(f
        export function f(a, b) {} ==> export function f(b, a) {} ==> !(f
        export function f(a: string): 1 | 2 {} ==> export function f(a: string | null): 1 {} ==> (f >f
        export function f(a: 1 | 2): string {} ==> export function f(a: 1): number {} ==> !(f !>f
        export function f(): Promise<1> {} ==> export async function f(): Promise<1> {} ==>
        export function f() {} ==> export async function f() {} ==> !>f
        export function f(a: 1): 1; export function f(a: 2): 2; export function f(a) {} ==> export function f(a: 2): 2; export function f(b, c) {} ==> !-f
        export interface A { a: string; b?: 1 } ==> export type A = {¶b: 1¶a: string, c?: 1, d(): 1 } ==> !:A.b !+A.d +A.c
        export class A { m() {} private p() {} #q = 1 } ==> export class A { constructor(public a) {} private m() {} } ==> !(A.constructor !-A.m +A.a
        export class A extends B { get a(): 1 {} set a(v: 1) {} m() {} } ==> export class A { get a(): 1 {} static m() {} } ==> !:A !:A.a !:A.m +A.constructor
        export enum E { A, B } ==> export enum E { B, A, C } ==> !:E.A !:E.B +E.C
        export type T = 1 | 2; export const N = 1, S = 'a' ==> export type T = 1; export const N = 2, S = 3 ==> !:S !:T :N
        interface O { a: 1 } export function f(o: O) {} ==> interface O { a: 1; b: 1 } export function f(o: O) {} ==> !+O.b
        function f(a) {} export { f as g }; export * from 'x' ==> function f(a, b) {} export { f as g } ==> !-* from "x" !(g
        export default function f(a) {} ==> export default (b) => {} ==>
        export namespace N { export function f() {} } export class A { m() {} } ==> export namespace N { export declare function g(): void } ==> !-A !-N.f +N.g
    "#,
    );
}

#[test]
fn javascript() {
    check(JavaScript, "
        function f(a) {} ==> function f(a, b) {} function g() {} ==> !(f +g
        function f(a) {} function p() {} module.exports = { f, g(a) {} } ==> exports.f = (a) => 1; module.exports.g = function () {} ==> !(g
        export const api = { get(a) {} } ==> export const api = {} ==> !-api.get
    ");
}

#[test]
fn python() {
    check(
        Python,
        r#"
        def f(a: Optional[int] = None, b='x'): pass ==> def f(¶ a: int | None = None,  # a¶ b="x",¶):¶  """f"""¶def _g(): pass ==>
        def f(a, b): pass ==> def f(a, c): pass ==> !(f
        from .a import f, g as h¶from os import sep¶_x = sep ==> from .a import f ==> !-h
        def f(): pass ==> from a import f ==>
        if x:¶  def f(): pass¶if __name__ == '__main__':¶  a = 1 ==> pass ==> !-f
        @dataclass¶class A:¶  a: int¶  b: int ==> @dataclass¶class A:¶  b: int¶  a: int ==> !:A.a !:A.b
        class E(Enum):¶  A = 1 ==> class E(Enum):¶  A = 2¶  B = 3 ==> !:E.A +E.B
        def f(a, /): pass ==> def f(b, /): pass ==>
        def f(a, b=1): pass ==> def f(a, *, b=1): pass ==> !(f
        def f(*, a, b): pass ==> def f(*, b, a, c=1, **k): pass ==> (f
        def f(*a: int, **k): pass ==> def f(*b: int): pass ==> !(f
        def f() -> int: pass ==> def f() -> int | None: pass ==> !>f
        __all__ = ['f']¶def f(): pass¶def g(): pass ==> __all__ = []¶def f(): pass ==> !-f
        class A:¶  def __init__(self):¶    self.a = self._b = 1¶  def m(self): pass ==> class A:¶  def m(this): pass ==> !-A.a
        @dataclass¶class A:¶  a: int ==> @dataclass¶class A:¶  a: int¶  b: int¶  c: int = 1 ==> !+A.b +A.c
        @overload¶def f(a: int): ...¶@overload¶def f(a: str): ...¶def f(a): pass ==> def f(a: int): pass ==> !-f
    "#,
    );
}

#[test]
fn java() {
    check(Java, "
        public class A { public int f(int a) { return 1; } void p() {} } ==> public class A { /** f */ @Override public int f(final int b) { return 2; } public A() {} } ==>
        public class A { public void f(int a) {} public void f(String a) {} } ==> public class A { public void f(String a) {} public void f() {} public void f(int a) {} } ==> +A.f
        public class A { public void f(int a) {} public int n; } ==> public final class A { public void f(long a) throws E {} public long n; } ==> !:A !(A.f !>A.f !:A.n
        public class A { public void f() {} } ==> public class A { public void f() {} public static void f(int a) {} } ==> +A.f
        public class A { public static void f() {} public static void f(int a) {} } ==> public class A { public void f() {} public static void f(int a) {} } ==> !:A.f
        public interface I { void f(String a); } ==> public interface I { void f(Object a); default void f() {} } ==> !(I.f +I.f
        public class A {} ==> public class A { private A() {} } ==> !-A.A
        public interface I { void f(); } ==> public interface I { void f(); void g(); default void h() {} } ==> !+I.g +I.h
        public enum E { A, B; public void f() {} } ==> public enum E { A } ==> !-E.B !-E.f
        public record R(int a) {} ==> public record R(int a, String... b) {} ==> (R.R +R.b
    ");
}

#[test]
fn go() {
    check(Go, "
        package a¶func F(a, b int) (n int) {}¶func g() {} ==> package a¶func F(x int, y int) int {} ==>
        func (s *S) F() {}¶type S struct { A, b int } ==> func (s *S) F() error {}¶type S struct { A string; C int } ==> !:S.A !>S.F +S.C
        const (¶A T = iota¶B¶) ==> const (¶A T = iota¶C¶B¶) ==> !:B +C
        func (s S) F() {} ==> func (s *S) F() {} ==> !:S.F
        type I interface { F() } ==> type I interface { F(a ...int) } ==> !(I.F
        type I interface { F() }¶const N = 1 ==> type I interface { F(); G() } ==> !-N !+I.G
    ");
}

#[test]
fn the_guide_has_only_what_breaks_and_a_syntax_error_is_refused() {
    let found =
        changes(TypeScript, "function f(a) {}", "function f(a, b) {}\nfunction g() {}").unwrap();
    let guide = migration_guide(&found);
    assert!(
        guide.contains("- function f(a)\n+ function f(a, b)\n") && !guide.contains("## g"),
        "{guide}"
    );
    assert_eq!(
        [&found[..], &found[1..], &[]].map(semver),
        [Severity::Major, Severity::Minor, Severity::Patch]
    );
    assert!(
        changes(Python, "", "\ndef f(:")
            .unwrap_err()
            .message
            .contains("the new API has a syntax error in line 2")
    );
}
