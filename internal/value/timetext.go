package value

import "strconv"

// AppendPadded appends a number that is not negative, with zeros in front up to width digits.
func AppendPadded(dst []byte, n int64, width int) []byte {
	for ; width > 1 && (width > len(Pow10) || n < Pow10[width-1]); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendTwo(dst []byte, separator byte, n int) []byte {
	return append(dst, separator, byte('0'+n/10), byte('0'+n%10))
}

// AppendDate appends yyyy-MM-dd. As in ISO 8601, a year outside 0 to 9999 has a sign.
func AppendDate(dst []byte, days int) []byte {
	year, month, day := Civil(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	return appendTwo(appendTwo(AppendPadded(dst, int64(year), 4), '-', month), '-', day)
}

// AppendTime appends HH:mm:ss, for a second of the day.
func AppendTime(dst []byte, second int) []byte {
	dst = append(dst, byte('0'+second/36000), byte('0'+second/3600%10))
	return appendTwo(appendTwo(dst, ':', second/60%60), ':', second%60)
}

// AppendTimestamp appends the date, the separator and HH:mm:ss, for seconds since 1970.
func AppendTimestamp(dst []byte, seconds int64, separator byte) []byte {
	dst = append(AppendDate(dst, int(FloorDiv(seconds, SecondsPerDay))), separator)
	return AppendTime(dst, int(FloorMod(seconds, SecondsPerDay)))
}

// AppendFraction appends a point and a fraction of a second, without the trailing zeros that
// come after minDigits. With no digit to show it appends nothing.
func AppendFraction(dst []byte, nanos int64, minDigits int) []byte {
	digits := 9
	for ; digits > minDigits && nanos%10 == 0; digits-- {
		nanos /= 10
	}
	if digits == 0 {
		return dst
	}
	return AppendPadded(append(dst, '.'), nanos, digits)
}

func appendSign(dst []byte, n int64) ([]byte, uint64) {
	if n < 0 {
		return append(dst, '-'), uint64(-n)
	}
	return append(dst, '+'), uint64(n)
}

// appendMonths appends a year-month interval, such as +1-02.
func appendMonths(dst []byte, months int32) []byte {
	dst, n := appendSign(dst, int64(months))
	return appendTwo(strconv.AppendUint(dst, n/monthsInYear, 10), '-', int(n%monthsInYear))
}

// appendDuration appends a day-time interval, such as +1 02:03:04.000.
func appendDuration(dst []byte, millis int64) []byte {
	dst, n := appendSign(dst, millis)
	dst = append(strconv.AppendUint(dst, n/1e3/SecondsPerDay, 10), ' ')
	return AppendFraction(AppendTime(dst, int(n/1e3%SecondsPerDay)), int64(n%1e3)*1e6, 3)
}
