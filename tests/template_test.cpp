#include "shader/template.h"

#include <gtest/gtest.h>

#include <array>

#include "core/text.h"
#include "shader/prune.h"

namespace wgk {
namespace {

constexpr std::string_view kLibrary = R"(Dropped on import.
{% set SCALE = 10 %}
{% macro scaled(x, by=SCALE) %}{{ x * by }}{% endmacro %}
{% macro nosy() %}{{ secret }}{% endmacro %}
)";

std::string rendered(std::string_view source, const Parameters& parameters = {}) {
  const std::array<ShaderSource, 2> files{{{"main", source}, {"library", kLibrary}}};
  return Templates(files).render("main", parameters);
}

std::string template_error(std::string_view source) {
  try {
    return "no error, but " + rendered(source);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::shader);
    return error.what();
  }
}

TEST(Templates, EvaluateExpressions) {
  EXPECT_EQ(rendered("{{ 1 + 2 * 3 }} {{ -7 // 2 }} {{ 7 % 4 }} {{ min(3, 2, 4) }}"), "7 -4 3 2");
  EXPECT_EQ(rendered(R"({{ "x" ~ 1 + 2 ~ "u" }} {{ 2 in [1, 2] }} {{ not 1 == 2 }})"), "x3u 1 1");
  EXPECT_EQ(rendered(R"({{ "a" if 0 else "b" if 1 else "c" }}{{ "d" if 0 }})"), "b");
  EXPECT_EQ(rendered("{{ 1 if 1 else absent }} {{ 0 and absent }} {{ 1 or absent }}"), "1 0 1");
  EXPECT_EQ(rendered("{{ ([1] + [2, 3])[-1] }} {{ len([]) }} {{ [1, 2] == range(1, 3) }}"),
            "3 0 1");
  EXPECT_EQ(rendered(R"({{ "x" in dict(x=0) }} {{ "y" in dict(x=0) }})"), "1 0");
  EXPECT_EQ(rendered("{{ [dict(x=4)][0].x }} {{ -[5][0] * 2 }}"), "4 -10");
}

TEST(Templates, GatherDottedParametersIntoRecords) {
  EXPECT_EQ(rendered("{% for x in [a, b] %}{{ x.name }}{{ x.tile.rows }}{% endfor %}",
                     {{"a.name", "A"}, {"a.tile.rows", 1}, {"b.name", "B"}, {"b.tile.rows", 2}}),
            "A1B2");
}

TEST(Templates, TakeAListAsAParameter) {
  EXPECT_EQ(rendered("{% for x in SOME %}{{ x }}{% endfor %} {{ 5 in SOME }} {{ not NONE }}",
                     {{"SOME", std::vector<Int>{3, 5}}, {"NONE", std::vector<Int>{}}}),
            "35 1 1");
}

TEST(Templates, BranchAndLoop) {
  EXPECT_EQ(
      rendered("{% for i in range(3) %}{% if i == 0 %}a{% elif i == 1 %}b{% else %}c{% endif %}"
               "{{ loop.index0 }}{{ \", \" if not loop.last }}{% endfor %}"),
      "a0, b1, c2");
  EXPECT_EQ(rendered("{% set i = 7 %}{% set sum = 0 %}"
                     "{% for i in [1, 2] %}{% set sum = sum + i %}{% endfor %}{{ i }} {{ sum }}"),
            "7 3");
}

TEST(Templates, LeaveNoTraceOfTagsAndComments) {
  EXPECT_EQ(rendered("a {\n  {% if 1 %}\r\n  b{# c #}\n  {# d\n  {{ e }} #}\n  {% endif %}\n}"),
            "a {\n  b\n}");
}

TEST(Templates, LeaveNoLineForAnEmptyValue) {
  EXPECT_EQ(rendered("a\n  {{ 1 if 0 }}\n  {{ 2 }}\nb"), "a\n  2\nb");
}

TEST(Templates, GiveMacrosArgumentsAndTheirOwnScope) {
  EXPECT_EQ(
      rendered("{% set x = 1 %}{% macro f(a, b=a + 1) %}{% set x = a * b %}{{ x }}{% endmacro %}"
               "{{ f(2) }} {{ f(2, 5) }} {{ f(b=3, a=4) }} {{ x }}"),
      "6 10 12 1");
  EXPECT_EQ(
      rendered("{% macro twice() %}({{ caller(1) }}{{ caller(2) }}){% endmacro %}"
               "{% for i in [5] %}={% call(n) twice() %}{{ n * i }};{% endcall %}{% endfor %}"),
      "=(5;10;)");
}

TEST(Templates, IndentAMacroLikeItsUse) {
  EXPECT_EQ(rendered("{% macro f() %}\n  a {\n    b\n  }\n{% endmacro %}\n    {{ f() }}\n"),
            "    a {\n      b\n    }\n");
}

TEST(Templates, ImportAndInclude) {
  EXPECT_EQ(
      rendered(R"({% import "library" as l %}{% set SCALE = 2 %}{{ l.scaled(3) }} {{ l.SCALE }})"),
      "30 10");
  EXPECT_EQ(rendered(R"({% from PATH import scaled, nosy %}{{ scaled(3, 2) }} {{ nosy() }})",
                     {{"PATH", "library"}, {"secret", 5}}),
            "6 5");
  EXPECT_EQ(rendered(R"({% include "library" %}{{ SCALE }})"), "Dropped on import.\n\n\n10");
}

TEST(Templates, NameTheFileAndLineOfAnError) {
  const std::vector<std::pair<std::string, std::string>> errors{
      {"\n{% if 1 %}\n{{ x }}\n{% endif %}", "main:3: unknown name x"},
      {"{% from \"library\" import nosy %}\n{% set secret = 1 %}\n{{ nosy() }}",
       "main:3: library:4: unknown name secret"},
      {"{# \n #}\n{% for i in [] %}\n{% endif %}", "main:3: this block lacks its endfor"},
      {"\n{% endif %}", "main:2: unexpected endif"},
      {"{% if 0 %}\n{{ 1 + }}{% endif %}", "main:2: in \"1 +\": expected a value at the end"},
      {"{{ 1", "main:1: \"{{\" is never closed"},
      {"{% while 1 %}", "main:1: unknown tag \"while\""},
      {"{{ 1 / 2 }}", "main:1: 0.5 is not a whole number"},
      {"{{ [1][1] }}", "main:1: [1] has no item 1"},
      {"{% for i in 3 %}{% endfor %}", "main:1: expected a list, not 3"},
      {"{% include \"absent\" %}", "main:1: no shader \"absent\""},
      {"{% macro f(a) %}{% endmacro %}{{ f() }}", "main:1: f() lacks its argument a"},
      {"{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}", "main:1: f() takes 1 arguments, not 2"},
      {"{% macro f(a) %}{% endmacro %}{{ f(1, b=2) }}", "main:1: f() has no use for b="},
  };
  for (const auto& [source, message] : errors) EXPECT_EQ(template_error(source), message);
  EXPECT_TRUE(template_error("{% include \"main\" %}").ends_with("nested more than 32 deep"));
}

TEST(Templates, AllParse) {
  Templates templates(shader_sources());
  for (const ShaderSource& source : shader_sources())
    EXPECT_NO_THROW(templates.parsed(source.path));
}

TEST(Pruning, KeepsWhatAnEntryPointReachesAndEveryLinesNumber) {
  EXPECT_EQ(pruned("fn idle() { if (true) { leaf(); } } // main calls idle()\n"
                   "fn leaf() {}\n"
                   "const ONE = 1;\n"
                   "fn idle_too() { // }\n"
                   "  idle();\n"
                   "}\n"
                   "@compute @workgroup_size(1)\n"
                   "fn main() { { let idle = ONE; } branch (); // idle()\n"
                   "}\n"
                   "fn branch() { leaf(); }"),
            " // main calls idle()\n"
            "fn leaf() {}\n"
            "const ONE = 1;\n"
            "\n\n\n"
            "@compute @workgroup_size(1)\n"
            "fn main() { { let idle = ONE; } branch (); // idle()\n"
            "}\n"
            "fn branch() { leaf(); }");
}

}  // namespace
}  // namespace wgk
