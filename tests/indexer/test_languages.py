import subprocess
import sys
from textwrap import dedent

import pytest

from auwai.indexer.chunker import chunk_source
from auwai.indexer.languages import SYNTAXES, language_of

# A line on which a piece starts ends in "«kind symbol".
SAMPLES = {
    "a.py": """
        import os «code
        # Hands out connections. «class Pool
        @final
        class Pool:
            size = 4
            # May block. «method Pool.acquire
            @traced
            async def acquire(self):
                def inner(): pass
            limit = 9 «class Pool
        if os.name == "nt": «code
            def home(): pass «function home
        x = 1  # not about last «code
        def last(): pass «function last
        """,
    "a.js": """
        /** The file. */ «code

        const one = 1, two = [1].map((n) => n);
        /** Adds. */ «function add

        export const add = (a, b) => a + b;
        export default class View { «class View
          draw = () => {}; «method View.draw
          get size() {} «method View.size
        } «class View
        View.prototype.hide = function () {}; «method View.hide
        module.exports = { «code
          start() {}, «method start
        }; «code
        (function () {
          function hidden() {} «function hidden
        })(); «code
        app.get("/users", (request) => {}); «function app.get(/users)
        context.on("close", () => {}); «function context.on(close)
        describe.each([1])("pool", () => { «suite pool
          it.only("opens", async () => {}); «test pool.opens
        }); «suite pool
        """,
    "a.ts": """
        export interface Shape { area(): number } «interface Shape
        type Id = string; «type Id
        namespace Geo { «namespace Geo
          @sealed «class Geo.Circle
          export abstract class Circle {
            @cached «method Geo.Circle.area
            area(): number { return 1; }
          } «namespace Geo
        }
        """,
    "a.tsx": """
        export const Row = memo(forwardRef((props: Props, ref) => { «function Row
          return <tr ref={ref} />;
        }));
        """,
    "flow.js": """
        // @flow «code

        type Size = { width: number }; «type Size
        function grow(size: Size): Size {} «function grow
        """,
    "a.go": """
        package pool «code
        // Pool holds things. «struct Pool
        type Pool[T any] struct{}
        type ( «code
            Getter interface{} «interface Getter
            ID = int «type ID
        ) «code
        func (p *Pool[T]) Get() {} «method Pool.Get
        func New() {} «function New
        """,
    "a.rs": """
        /// A pool. «struct Pool
        #[derive(Debug)]
        pub struct Pool<T>(T);
        impl<T> Drop for crate::Pool<T> { «impl Pool
            fn drop(&mut self) {} «method Pool.drop
        } «impl Pool
        mod other; «code
        cfg_unix! {
            /// Unix only. «function socket
            fn socket() {}
        } «code
        mod tests { «namespace tests
            #[test] «function tests.opens
            fn opens() {}
        } «namespace tests
        """,
    "A.java": """
        package a; «code
        /** A pool. */ «class Pool
        class Pool {
          Pool() {} «method Pool.Pool
          enum State { «enum Pool.State
            OPEN;
            @Override «method Pool.State.toString
            public String toString() { return ""; }
          } «enum Pool.State
          int size; «class Pool
        }
        """,
    "a.c": """
        #ifdef DEBUG «code
        /* Logs. */ «function trace
        static char *trace(void) { return 0; }
        #else «code
        #define trace() \\ «macro trace
            0
        #endif «code
        int declared(void);
        typedef struct { int x; } point; «struct point
        struct pool { «struct pool
            union { int a; } u;
        };
        static int __init setup(void) {} «function setup
        int (*handler(int n))(void) {} «function handler
        /* Closes. */ «function SYSCALL_DEFINE1(close)
        SYSCALL_DEFINE1(close, int, fd)
        {
        }
        """,
    "unbalanced.c": """
        void first(void) «function first
        {
        #ifdef A
            if (a) {
        #else
            if (b) {
        #endif
            }
        }

        void second(void) «function second
        {
        }
        """,
    "a.cpp": """
        namespace net::io { «namespace net.io
        template <class T> «class net.io.Pool
        class Pool {
         public:
          ~Pool() {} «method net.io.Pool.~Pool
        }; «class net.io.Pool
        bool Pool<int>::operator<(int) {} «method net.io.Pool.operator<
        }  // namespace «namespace net.io
        TEST(Pool, Opens) {} «test Pool.Opens
        """,
    "cpp.h": """
        BEGIN_NAMESPACE «code
        // Blocks (for a while). «class Barrier
        class MY_API Barrier {
         public:
          bool Block() { return true; } «method Barrier.Block
        }; «class Barrier
        """,
    "a.cs": """
        namespace App.Net; «code
        [Serializable] «class Pool
        class Pool {
          int Size { get; set; }
          /// <summary>Opens.</summary> «method Pool.Open
          void Open() {}
          public static Pool operator +(Pool a) => a; «method Pool.operator +
        } «class Pool
        """,
    "a.rb": """
        module Net::Io «module Net.Io
          # A pool. «class Net.Io.Pool
          class Pool
            # Opens. «method Net.Io.Pool.open
            def self.open; end
            private def shut?; end «method Net.Io.Pool.shut?
          end «module Net.Io
        end
        RSpec.describe Pool do «suite Pool
          it "opens" do «test Pool.opens
          end
        end «suite Pool
        """,
    "a.php": """
        <?php «code
        namespace App;
        #[Service] «class Pool
        class Pool {
          /** Opens. */ «method Pool.open
          public function open() {}
        } «class Pool
        if (!function_exists('pool')) { «code
          function pool() {} «function pool
        } «code
        """,
    "a.sh": """
        set -e «code
        # Says how. «function usage
        usage() { echo; }
        function main { usage; } «function main
        main "$@" «code
        """,
    "run": """
        #!/usr/bin/env python3 «code

        def main(): pass «function main
        """,
    "a.kt": """
        package a «code
        /** A pool. */ «class Pool
        class Pool(val size: Int) {
          val full: Boolean «property Pool.full
            get() = size > 1
          companion object { «object Pool.Companion
            fun open() = Pool(1) «method Pool.Companion.open
          } «class Pool
        }
        fun main() {} «function main
        """,
    "a.md": """
        --- «text
        # a comment
        title: a
        ---
        # [Guide](https://example.invalid) # «section Guide
        ````sh
        ```
        # a comment
        ````
        <!--
        # hidden
        -->
        ### C# «section Guide.C#
        #hashtag

        Install «section Guide.Install
        -------
        - item
        ---
        """,
    "a.sol": """
        pragma solidity ^0.8.0; «code
        /// @notice Holds funds. «contract Vault
        contract Vault is Base {
            event Paid(uint amount);
            struct Account { uint held; } «struct Vault.Account
            constructor() {} «method Vault.constructor
            modifier guarded() { _; } «modifier Vault.guarded
            /// @dev Pays out. «method Vault.withdraw
            function withdraw() external guarded {}
            receive() external payable {} «method Vault.receive
            fallback() external {} «method Vault.fallback
        } «contract Vault
        interface Token { «interface Token
            function transfer(address to) external;
        }
        function free() pure {} «function free
        """,
    "a.swift": """
        import Foundation «code
        /// A pool. «class Pool
        @objc
        final class Pool<T> {
            let size = 4
            var full: Bool { «property Pool.full
                size > 1
            }
            init() {} «method Pool.init
            deinit {} «method Pool.deinit
            subscript(n: Int) -> Int { n } «method Pool.subscript
        } «class Pool
        extension Array<Int> { «extension Array
            func total() -> Int { 0 } «method Array.total
        } «extension Array
        protocol Source { func next() } «interface Source
        """,
    "a.scala": """
        package net «code
        /** A pool. */ «class Pool
        class Pool(size: Int) {
          val limit = 9
          @inline «method Pool.open
          def open() = 1
          val route = { «property Pool.route
            get
          }
          test("opens") { open() } «test Pool.opens
        } «class Pool
        object Pool: «object Pool
          def apply() = «method Pool.apply
            new Pool(1)
          /** Shuts. */ «method Pool.shut
          def shut() = 2

        /** Orders. */ «object Ord[Int]
        given Ord[Int] with
          def compare = 0 «method Ord[Int].compare
        extension (n: Int) «code
          def twice = n * 2 «function twice
        """,
    "a.lua": """
        local M = {} «code
        --- Opens. «function M.open
        function M.open() end
        function M:shut() end «method M.shut
        local helper = function() end «function helper
        if jit then «code
          function fast() end «function fast
        end «code
        describe("pool", function() «suite pool
          it("opens", function() end) «test pool.opens
        end) «suite pool
        return { «code
          setup = function() «function setup
          end,
        } «code
        """,
    "a.ex": """
        defmodule Net.Pool do «namespace Net.Pool
          @moduledoc "A pool."
          @doc "Opens." «function Net.Pool.open
          @spec open(integer) :: :ok
          def open(0), do: :ok

          # The order of clauses matters.
          def open(n) when n > 0 do
          end
          @limit 9 «namespace Net.Pool
          defmacro a <~> b, do: a «macro Net.Pool.<~>
          defp shut, do: :ok «function Net.Pool.shut
          describe "open" do «suite Net.Pool.open
            @tag :slow «test Net.Pool.open.waits
            test "waits", %{pool: pool} do
            end
          end «namespace Net.Pool
        end
        """,
    "a.zig": """
        const std = @import("std"); «code
        /// A pool. «struct Pool
        pub const Pool = struct {
            size: u8,
            pub fn open() void {} «method Pool.open
        }; «struct Pool
        extern fn declared() void; «code
        pub fn List(comptime T: type) type { «struct List
            return struct {
                fn add(item: T) void {} «method List.add
            }; «struct List
        }
        test List {} «test test List
        """,
    "a.tf": """
        # Holds logs. «block resource.aws_s3_bucket.logs
        resource "aws_s3_bucket" "logs" {
          versioning {
          }
        }
        # Shared. «block locals
        locals {}
        region = "eu" «code
        inputs = { «property inputs
        }
        """,
    "a.vue": """
        <template> «text
          <p>{{ a < b }}</p>
        </template>
        <script lang="ts" generic="T extends List<U>"> «code
        export default defineComponent({
          props: ["a"],
          methods: { «object methods
            open(n: number) {}, «method methods.open
          }, «object methods
        }); «code
        </script>
        <style> «text
        p { color: red }
        </style>
        """,
    "a.svelte": """
        <script «code
          context="module">
          // Counts. «function count
          export function count() {}
          let n = 0; «code
        </script>
        {#if n < 1}<p>none</p>{/if} «text
        """,
    "a.html": """
        <script src="a.js"></script> «text
        <!-- <script>
        function off() {}
        </script> -->
        <script type="text/template"> «text
        function shown() {}
        </script>
        <SCRIPT TYPE='text/javascript'> «code
        function on() {} «function on
        </SCRIPT> «code
        <p>End</p> «text
        """,
    "postgres.sql": """
        BEGIN; «code
        -- Who's who; all of them. «table public.users
        CREATE TABLE IF NOT EXISTS "public"."users" (
            home text DEFAULT 'C:\\', note text DEFAULT E'it\\'s;'
        );
        CREATE OR REPLACE FUNCTION touch() RETURNS trigger AS $body$ «function touch
        BEGIN
            RETURN NEW;
        END;
        $body$ LANGUAGE plpgsql;
        \\echo that's done «code
        INSERT INTO users VALUES (1);
        INSERT INTO users VALUES (2);
        COPY users (home) FROM stdin; «code
        o'clock;
        \\.\t
        SELECT 1; SELECT «code
          2; «code
        ALTER TABLE users ADD age int «table users
        """,
    "sqlite.sql": """
        create trigger audit after update on users «trigger audit
        begin
          select case when new.a then 1 end;
          delete from seen;
        end;
        create unique index by_name on users (name); «index by_name
        """,
    "mysql.sql": """
        INSERT INTO `notes` VALUES ('it\\'s'); «code
        DELIMITER $$ «procedure tidy
        CREATE DEFINER=`root`@`%` PROCEDURE `tidy`()
        BEGIN
          IF 1 THEN DELETE FROM notes; END IF;
        END$$
        DELIMITER ;
        SELECT 1; «code
        SELECT 2; «code
        """,
    "batches.sql": """
        CREATE PROC [dbo].[Tidy] AS «procedure dbo.Tidy
          DELETE FROM notes;
          DELETE FROM seen;
        GO
        SELECT 1; «code
        GO
        CREATE VIEW recent AS SELECT 1 «view recent
        GO
        """,
    "division.sql": """
        CREATE FUNCTION share() RETURNS int AS $$ SELECT total «function share
        /
        parts FROM bills $$;
        CREATE TABLE bills (total int, parts int); «table bills
        """,
    "written.html": """
        <script> «code
        function a() { «function a
          return "</scripts>";
        }
        function b() {} «function b
        </script> «code
        """,
    "a.txt": "Ship on Fridays. «text",
}


@pytest.mark.parametrize("path", SAMPLES)
def test_pieces_start_where_a_programmer_would_say(path):
    marked = [line.partition(" «") for line in dedent(SAMPLES[path]).strip().split("\n")]
    pieces = chunk_source(path, [code.encode() for code, _, _ in marked])
    assert [(piece.start_line, f"{piece.kind} {piece.symbol}".strip()) for piece in pieces] == [
        (number, label) for number, (_, _, label) in enumerate(marked, 1) if label
    ]


def test_every_parsed_language_has_a_sample():
    assert set(SYNTAXES) - {"script"} <= set(map(language_of, SAMPLES))


def test_language_of():
    expected = {
        "a/b.d.ts": "typescript",
        "A.PY": "python",
        "CMakeLists.txt": "cmake",
        "sub/Makefile": "make",
        "a.yml": "yaml",
        "a.py/go": "",
        "a.unknown": "",
    }
    assert {path: language_of(path) for path in expected} == expected


def test_grammars_load_only_when_needed():
    script = """
        import sys
        from auwai.indexer import chunker, discovery, languages, scopes
        def loaded():
            print([name for name in sys.modules if "tree_sitter" in name and "." not in name])
        chunker.chunk_source("a.md", [b"# a"])
        chunker.chunk_source("a.sql", [b"select 1;"])
        chunker.chunk_source("a.ipynb", [b"[code cell]", b"a = 1"])
        chunker.chunk_source("a.html", [b"<style>", b"p {}", b"</style>"])
        loaded()
        chunker.chunk_source("a.go", [b"package a"])
        loaded()
        chunker.chunk_source("a.sol", [b"contract A {}"])
        loaded()
        """
    command = [sys.executable, "-W", "error", "-c", dedent(script)]
    assert subprocess.check_output(command, text=True).splitlines() == [
        "[]",
        "['tree_sitter', 'tree_sitter_go']",
        "['tree_sitter', 'tree_sitter_go', 'tree_sitter_solidity']",
    ]
