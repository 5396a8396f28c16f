package codec

// AppendLongs appends an array of longs.
func AppendLongs[T ~int64 | ~uint64](b []byte, values []T) []byte {
	return appendWords(b, codeLong, values)
}

// AppendTimestamps appends an array of timestamps.
func AppendTimestamps[T ~int64](b []byte, values []T) []byte {
	return appendWords(b, codeTimestamp, values)
}

func appendWords[T ~int64 | ~uint64](b []byte, code byte, values []T) []byte {
	b, start := begin(b, codeArray32)
	b = append(b, code)
	for _, v := range values {
		b = be.AppendUint64(b, uint64(v))
	}
	return End(b, start, len(values))
}

// AppendStrings appends an array of strings.
func AppendStrings(b []byte, values []string) []byte { return appendTexts(b, codeStr32, values) }

func appendTexts(b []byte, code byte, values []string) []byte {
	b, start := begin(b, codeArray32)
	b = append(b, code)
	for _, s := range values {
		b = append(be.AppendUint32(b, uint32(len(s))), s...)
	}
	return End(b, start, len(values))
}
