/* Tables as people save them: each is read rightly, or refused with its line and cause. */
#include "reading.h"

#define TABLE "1.5 2\n-3 4\n"

static const struct {
    const char *why, *text, *want;
} cases[] = {
    {"commas", "1.5,2\n-3,4\n", TABLE},
    {"semicolons and CRLF", "1.5;2\r\n-3;4\r\n", TABLE},
    {"tabs and CR", "1.5\t2\r-3\t4", TABLE},
    {"aligned with spaces", "  1.5   2 \n   -3   4\n", TABLE},
    {"padding", "1.5 ,\t2\n\xc2\xa0-3, 4\n", TABLE},
    {"a byte-order mark",
     "\xef\xbb\xbf"
     "1.5,2\n-3,4\n",
     TABLE},
    {"quotes", "\"x\",\"y, \"\"in\"\"\nmm\"\n\"1.5\",\"2\"\n\"-3\",\" 4 \"\n", TABLE},
    {"a header", "x1,Sensor 2\n1.5,2\n-3,4\n", TABLE},
    {"a header with spaces in its names", "time (s)  the value\n1.5 2\n-3 4\n", TABLE},
    {"a title", "Results\n1.5,2\n-3,4\n", TABLE},
    {"a title with a number", "Run 7\n1.5,2\n-3,4\n", TABLE},
    {"a padded title, details, a header and units", "2031 survey,,\nRows,2\n\nx,y\nm,s\n1.5,2\n-3,4\n", TABLE},
    {"empty rows", "\n1.5,2\n\n \t\n,\n-3,4\n,,\n", TABLE},
    {"a separator at each line's end", "x,y,\n1.5,2,\n-3,4,\n", TABLE},
    {"comments", "# 1,2\n1.5,2\n#3,4\n-3,4\n", TABLE},
    {"Excel's separator line", "sep=;\n1.5;2\n-3;4\n", TABLE},
    {"other spellings",
     "15E-1,+2\n\xe2\x88\x92"
     "3,4.\n",
     TABLE},
    {"a column is a list", "value\n1\nnan\n-inf\n", "1 nan -inf\n"},
    {"so is a row", "1,2,3", "1 2 3\n"},
    {"truth", "TRUE,false\n", "1 0\n"},
    {"padded numbers", "001,002\n010,020\n", "1 2\n10 20\n"},
    {"a header settles two readings", "a,b\n1,050\n2,500\n", "1 50\n2 500\n"},
    {"so does a number that cannot be thousands", "1.234;0.5\n", "1.234 0.5\n"},

    {"a short row", "1,2\n\n3\n", "t.csv:3: error: this row has 1 value, but line 1 has 2"},
    {"a long row", "1,2\r\n3,4,5\r\n", "t.csv:2: error: this row has 3 values"},
    {"an empty cell", "1,2,3\n4,,6\n", "t.csv:2: error: column 2 is empty"},
    {"an empty cell between tabs", "1\t\t3\n4\t\t6\n", "t.csv:1: error: column 2 is empty"},
    {"an empty last column", "x,y,z\n1,2,\n3,4,\n", "t.csv:1: error: the header has 3 columns, but line 2 has 2"},
    {"a damaged first row is no header", "1O,2\n3,4\n", "t.csv:1: error: column 1: '1O' is not a number"},
    {"nor is a missing value", "n/a\n3\n", "t.csv:1: error: column 1: 'n/a'"},
    {"nor a spreadsheet's error", "#DIV/0!,2\n3,4\n", "t.csv:1: error: column 1: '#DIV/0!'"},
    {"nor a word before a number", "x\nabout 5\n3\n", "t.csv:2: error: column 1: 'about 5'"},
    {"nor a price", "$5,$6\n3,4\n", "t.csv:1: error: column 1: '$5'"},
    {"text below the numbers", "1,2\ntotal,2\n", "t.csv:2: error: column 1: 'total'"},
    {"decimal commas between semicolons", "x;y\n1,5;2\n3;4\n",
     "t.csv:2: error: column 1: '1,5' is not a number\n  fix: save numbers with a decimal point"},
    {"decimal commas throughout", "1,5;2,5\n3,5;4,5\n", "t.csv:1: error: column 1: '1,5'"},
    {"decimal commas between spaces", "1,5 2,5\n", "t.csv:1: error: column 2: '5 2'"},
    {"decimal commas in one column", "weight\n1,5\n2,25\n", "t.csv:1: error: this names one column"},
    {"decimal commas with no header", "1,5\n2,05\n", "t.csv:2: error: '2,05' may be one number or two"},
    {"decimal commas between commas", "x,y\n1,5,2,5\n", "t.csv:1: error: the header has 2 columns"},
    {"thousands in one column", "price\n1,234.5\n12,500\n", "t.csv:1: error: this names one column"},
    {"a missing value in one column", "x\n\"\"\n2\n", "t.csv:2: error: the value is empty"},
    {"quoted thousands", "1,2\n\"1,234\",5\n", "t.csv:2: error: column 1: '1,234'"},
    {"bare thousands", "1,000,000\n", "t.csv:1: error: '1,000' may be one number or two"},
    {"thousands with spaces", "12 000\n13 500\n", "t.csv:1: error: '12 000' may be one number or two"},
    {"thousands with spaces between tabs", "1 234\t5\n6 789\t1\n", "t.csv:1: error: column 1: '1 234'"},
    {"thousands with points", "12;1.234\n5;12.000\n", "t.csv:1: error: between semicolons, the point in '1.234'"},
    {"row labels", ",x\n0,5\n1,6\n", "t.csv:1: error: the first column has no name"},
    {"a stray quote", "\"x,y\n1,2\n\"3,4\n", "t.csv:3: error: column 1: '\"3'"},
    {"a line counted past a quoted line end", "\"a\nb\",c\n1,2\n3\n", "t.csv:4: error: this row"},
    {"a number out of range", "1\n1e999\n", "t.csv:2: error: column 1: 1e999 does not fit f64"},
    {"only a header", "x,y\n", "t.csv: error: the file holds no numbers"},
};

static void check(const char *why, const char *bytes, size_t size, gantry_dtype dtype, const char *want)
{
    struct array array = {0};
    gantry_error *err = csv_read(&array, "t.csv", bytes, size, dtype);
    expect_reading(why, &array, err, want);
}

static void test_tables(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        check(cases[i].why, cases[i].text, strlen(cases[i].text), GANTRY_F64, cases[i].want);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static void test_encodings(void **state)
{
    (void)state;
    check("UTF-16LE",
          BYTES("\xff\xfe"
                "1\0\t\0"
                "2\0\r\0\n\0"),
          GANTRY_F64, "1 2\n");
    check("UTF-16BE",
          BYTES("\xfe\xff\0"
                "1\0,\0"
                "2"),
          GANTRY_F64, "1 2\n");
    check("half a character",
          BYTES("\xff\xfe"
                "1\0"
                "2"),
          GANTRY_F64, "t.csv: error: the UTF-16 text is damaged");
    check("Latin-1 in the header", BYTES("\xb5m\n1\n"), GANTRY_F64, "1\n");
    check("a separator line that ends the file",
          "sep=;\0"
          "\n7",
          5, GANTRY_F64, "t.csv: error: the file holds no numbers");
    check("a NUL",
          BYTES("1\n\0"
                "2\n"),
          GANTRY_F64, "t.csv: error: this is not a text file");
}

static void test_integers_are_exact(void **state)
{
    (void)state;
    check("beyond a double", BYTES("9007199254740993,-9223372036854775807.0,1.2e1"), GANTRY_I64,
          "9007199254740993 -9223372036854775807 12\n");
    check("a fraction", BYTES("1\n2.5\n"), GANTRY_I32, "t.csv:2: error: column 1: 2.5 is not a whole number");
}

/* A quadratic reader would not get through. */
static void test_a_long_title(void **state)
{
    (void)state;
    struct text text = {0};
    text_printf(&text, "title%*s.\n1\n2\n", 1 << 19, "");
    check("a title of spaces", text.data, text.length, GANTRY_F64, "1 2\n");
    text_release(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tables),
        cmocka_unit_test(test_encodings),
        cmocka_unit_test(test_integers_are_exact),
        cmocka_unit_test(test_a_long_title),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
