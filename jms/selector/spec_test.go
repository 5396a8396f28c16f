package selector_test

import (
	"fmt"
	"math"
	"testing"

	"jetbus/jms/message"
	"jetbus/jms/message/codec"
)

func TestExamplesOfTheSpecification(t *testing.T) {
	car := sections{fields: fields{subject: "car"}, props: props{
		"color": "blue", "weight": int32(3000), "NumberOfOrders": "2", "age": int32(17), "Country": "UK",
	}}
	cases{
		T: {
			"JMSType = 'car' AND color = 'blue' AND weight > 2500",
			"age BETWEEN 15 AND 19", "Country IN ('UK', 'US', 'France')", "prop_name IS NULL",
		},
		F: {"NumberOfOrders > 1", "age NOT BETWEEN 15 AND 19", "Country NOT IN ('UK', 'US', 'France')", "prop_name IS NOT NULL"},
	}.check(t, car.view(t))
}

func TestStringAndBooleanLiterals(t *testing.T) {
	cases{
		T: {`s = 'literal''s'`, `empty = ''`, `quote = ''''`, `path = 'a\n'`, `'é' = 'é'`, `'--/*' <> ''`, "TRUE", "tRuE"},
		F: {`s = 'LITERAL''S'`, `empty = ' '`, "FALSE", "false"},
	}.check(t, sections{props: props{"s": "literal's", "empty": "", "quote": "'", "path": `a\n`}}.view(t))
}

func TestNumericLiterals(t *testing.T) {
	cases{T: {
		"57 = +57", "-957 < 0", "0 = -0", "57L = 57l", "0x1F = 31", "0XfL = 15", "0x1e+1 = 31", "017 = 15", "0_17 = 15",
		"0b101 = 5", "1_000__000 = 1000000", "0xFFFFFFFF = 4294967295", "0xFFFFFFFFFFFFFFFF = -1",
		"9223372036854775807 > 0", "-9223372036854775808 < 0",
		"7E3 = 7000", "-57.9E2 = -5790", "7. = 7", "-95.7 < -95", "+6.2 > 6", ".5 = 0.5", "5.e-1 = .5", "09.5 = 9.5",
		"1f = 1", "1D = 1", "0.1f <> 0.1", "0.1d = 0.1", "0x1.8p1 = 3", "0x.fp4f = 15", "0e999 = 0", "0.0f = 0", "0x0p1 = 0",
		"1.7976931348623157E308 > 0", "4.9E-324 > 0",
	}}.check(t, sections{}.view(t))
}

func TestIdentifiers(t *testing.T) {
	cases{
		T: {
			"a = 1", "A = 2", "_$9 = 3", "größe = 4", "価格 = 5", "€ = 6", "ın = 7", "android = 8", `"a" = 1`,
			`"content-type" = 9`, `"and" = 10`, `"say ""hi""" = 11`, `"JMSPriority" = 4`, "jmspriority IS NULL",
			"a between 1 aNd 1 oR a iS nOt NuLl",
		},
		U: {"missing = 1"},
	}.check(t, sections{props: props{
		"a": 1.0, "A": 2.0, "_$9": 3.0, "größe": 4.0, "価格": 5.0, "€": 6.0, "ın": 7.0, "android": 8.0,
		"content-type": 9.0, "and": 10.0, `say "hi"`: 11.0,
	}}.view(t))
}

func TestWhiteSpaceAndComments(t *testing.T) {
	for _, text := range []string{
		" \t\f\r\n1\n=\t1 ", "1=1AND(2=2)", "1 /* = 2 */ = /***/ 1/**/", "/*/*/TRUE", "--no\n1 = --no\r1 --no\r\n",
		"1 = 1 -- the last line", "1 = 1 --", "5--3 = 8", "--1 = 1",
	} {
		if !compile(t, text).Matches(sections{}.view(t)) {
			t.Errorf("%q does not match", text)
		}
	}
}

func TestPrecedence(t *testing.T) {
	cases{
		T: {
			"2 + 3 * 4 = 14", "(2 + 3) * 4 = 20", "10 - 3 - 2 = 5", "24 / 4 / 2 = 3", "7 * 3 % 4 = 1", "- (2) + 3 = 1",
			"2 * - + - 3 = 6", "TRUE OR TRUE AND FALSE", "NOT TRUE OR TRUE", "NOT 1 = 2", "NOT NOT TRUE", "1 < 2 = TRUE",
			"2 BETWEEN 1 AND 1 + 1 AND TRUE",
		},
		F: {"(TRUE OR TRUE) AND FALSE", "NOT FALSE AND FALSE", "NOT x IS NULL"},
	}.check(t, sections{}.view(t))
}

func TestTruthTables(t *testing.T) {
	v := sections{props: props{"TRUE": true, "FALSE": false, "text": "true"}}.view(t)
	for _, row := range []struct{ a, b, and, or truth }{
		{T, T, T, T}, {T, F, F, T}, {T, U, U, T},
		{F, T, F, T}, {F, F, F, F}, {F, U, F, U},
		{U, T, U, T}, {U, F, F, U}, {U, U, U, U},
	} {
		cases{row.and: {fmt.Sprintf("%q AND %q", row.a, row.b)}}.check(t, v)
		cases{row.or: {fmt.Sprintf("%q OR %q", row.a, row.b)}}.check(t, v)
	}
	cases{T: {`NOT "FALSE"`}, F: {`NOT "TRUE"`}, U: {"NOT unknown", "text"}}.check(t, v)
}

func TestNull(t *testing.T) {
	cases{
		T: {"x IS NULL", "null_ IS NULL", "one IS NOT NULL", "x + 1 IS NULL", "(x = 1) IS NULL"},
		F: {"x IS NOT NULL", "one IS NULL", "one BETWEEN 2 AND x"},
		U: {
			"x = 1", "x <> 1", "x = x", "null_ = 1", "1 < x", "x = 'a'", "x = TRUE", "x + 1 = 1", "-x = 1", "0 * x = 0",
			"x BETWEEN 1 AND 2", "x NOT BETWEEN 1 AND 2", "one BETWEEN 0 AND x",
			"x IN ('a')", "x NOT IN ('a')", "x LIKE '%'", "x NOT LIKE '%'",
		},
	}.check(t, sections{props: props{"one": int32(1), "null_": nil}}.view(t))
}

func TestOnlyAStringIsInAListOrLikeAPattern(t *testing.T) {
	cases{U: {"n IN ('1')", "n NOT IN ('1')", "n LIKE '1'", "n NOT LIKE '1'"}}.check(t, sections{props: props{"n": int32(1)}}.view(t))
}

func TestOnlyLikeTypesCompare(t *testing.T) {
	cases{
		T: {
			"n = 1.0", "n <> 2", "n <= 1", "n >= 1", "s = symbol", "s <> t", "b = TRUE", "b <> FALSE", "binary IS NOT NULL",
		},
		F: {
			"n < 1", "n > 1", "s = 1", "s <> 1", "n = '1'", "n <> '1'", "b = 1", "b <> 'true'", "s < t", "t > s", "b >= b",
			"binary = binary", "binary <> '1'", "s BETWEEN 0 AND 2", "s NOT BETWEEN 5 AND 6",
			"JMSDeliveryMode = 1",
		},
		U: {"s + 1 = 2", "-s = -1", "+b = 1", "s + t = 3"},
	}.check(t, sections{props: props{
		"n": int32(1), "s": "1", "t": "2", "symbol": codec.Symbol("1"), "b": true, "binary": []byte("1"),
	}}.view(t))
}

func TestNumericPromotion(t *testing.T) {
	cases{
		T: {
			"maxInt + 1 = -2147483648", "maxInt + 1L = 2147483648", "maxInt + long = 2147483648", "maxInt + 1.0 > maxInt",
			"2147483648 + 1 = 2147483649", "-2147483648 - 1 = maxInt", "-minInt = minInt", "minInt / -1 = minInt",
			"maxLong + 1 < 0", "-9223372036854775808 / -1 < 0", "-9223372036854775808 % -1 = 0", "maxLong - 1 <> maxLong",
			"byte * byte = 16384", "short + short = 65534",
			"7 / 2 = 3", "-7 / 2 = -3", "7 / 2.0 = 3.5", "-7 % 3 = -1", "7 % -3 = 1", "5.5 % 2 = 1.5",
			"float <> 0.1", "float = 0.1f", "double = 0.1", "float * 3 = 0.3f", "double * 3 <> 0.3", "-float < 0",
			"16777217 = 16777216f", "16777217 <> 16777216.0", "maxLong = 9223372036854775808.0",
			"1 / 0.0 > 1E308", "1 / -0.0 < 0", "nan <> nan", "1.0 % 0 <> 0",
		},
		F: {"nan = nan", "nan < 1", "nan >= 1", "nan BETWEEN 0 AND 1", "nan NOT BETWEEN 0 AND 1"},
		U: {"1 / 0 = 1", "long % 0 = 0"},
	}.check(t, sections{props: props{
		"byte": int8(-128), "short": int16(32767), "maxInt": int32(math.MaxInt32), "minInt": int32(math.MinInt32),
		"long": int64(1), "maxLong": int64(math.MaxInt64), "float": float32(0.1), "double": 0.1, "nan": math.NaN(),
	}}.view(t))
}

func TestBetweenAndIn(t *testing.T) {
	cases{
		T: {"n BETWEEN 15 AND 15", "n BETWEEN 14.5 AND n", "n NOT BETWEEN 16 AND 19", "n NOT BETWEEN 19 AND 1", "s IN ('a', 'b', 'b')", "s NOT IN ('B', '')"},
		F: {"n BETWEEN 19 AND 1", "n NOT BETWEEN 15 AND 19", "s IN ('bb')", "s NOT IN ('b')"},
	}.check(t, sections{props: props{"n": int32(15), "s": "b"}}.view(t))
}

func TestLike(t *testing.T) {
	for _, c := range []struct {
		pattern       string
		match, differ []string
	}{
		{`'12%3'`, []string{"123", "12993"}, []string{"1234"}},
		{`'l_se'`, []string{"lose", "löse", "l😀se", "l\nse", "l\xffse"}, []string{"loose", "lse", "Lose"}},
		{`'\_%' ESCAPE '\'`, []string{"_foo"}, []string{"bar"}},
		{`''`, []string{""}, []string{"a"}},
		{`'%%'`, []string{"", "a\nb"}, nil},
		{`'a%a'`, []string{"aa", "aba"}, []string{"a"}},
		{`'%__'`, []string{"éé", "abc"}, []string{"é"}},
		{`'%a_c%'`, []string{"aaéc", "abaxcd"}, []string{"ac", "abbc"}},
		{`'%ab%ab'`, []string{"abab", "xabxab"}, []string{"ab", "ababa"}},
		{`'.*[a]\'`, []string{`.*[a]\`}, []string{"xa"}},
		{`'é%ééé_' ESCAPE 'é'`, []string{"%é_"}, []string{"aé_", "%éa"}},
		{`'a%%' ESCAPE '%'`, []string{"a%"}, []string{"ab"}},
	} {
		like, unlike := []string{"s LIKE " + c.pattern}, []string{"s NOT LIKE " + c.pattern}
		for _, s := range c.match {
			cases{T: like, F: unlike}.check(t, sections{props: props{"s": s}}.view(t))
		}
		for _, s := range c.differ {
			cases{F: like, T: unlike}.check(t, sections{props: props{"s": s}}.view(t))
		}
	}
}

func TestHeaderFields(t *testing.T) {
	cases{T: {
		"JMSDeliveryMode = 'NON_PERSISTENT'", "JMSPriority = 4", "JMSTimestamp = 0", "JMSExpiration = 0", "JMSDeliveryTime = 0",
		"JMSType IS NULL", "JMSMessageID IS NULL", "JMSCorrelationID IS NULL", "JMSXGroupID IS NULL", "JMSXGroupSeq IS NULL",
		"JMSXUserID IS NULL", "JMSXDeliveryCount = 1", "NOT JMSRedelivered",
	}}.check(t, sections{props: props{"JMSType": "a property does not stand in"}}.view(t))

	full := sections{
		header:      []any{true, uint8(200)},
		annotations: codec.Map{{Key: codec.Symbol("x-opt-delivery-time"), Value: int64(2000)}},
		fields: fields{
			messageID: "m", userID: []byte("ann"), subject: "car", correlationID: uint64(7),
			expiryTime: codec.Timestamp(3000), creationTime: codec.Timestamp(1000), groupID: "g", groupSequence: uint32(5),
		},
	}
	stored := message.ViewOf(full.encode(), nil, 2)
	cases{T: {
		"JMSDeliveryMode = 'PERSISTENT'", "JMSPriority = 9", "JMSTimestamp = 1000", "JMSExpiration = 3000", "JMSDeliveryTime = 2000",
		"JMSType = 'car'", "JMSXGroupID = 'g'", "JMSXGroupSeq = 5", "JMSXUserID = 'ann'", "JMSXDeliveryCount = 3", "JMSRedelivered",
		"JMSMessageID <> JMSCorrelationID AND JMSMessageID = 'ID:AMQP_NO_PREFIX:m' AND JMSCorrelationID = 'ID:AMQP_ULONG:7'",
	}}.check(t, &stored)

	cases{T: {"JMSXGroupSeq = 0", "JMSDeliveryTime = 1000"}}.check(t,
		sections{fields: fields{groupID: "g", creationTime: codec.Timestamp(1000)}}.view(t))
}
