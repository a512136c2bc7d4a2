package vec

import "github.com/apache/arrow-go/v18/arrow/decimal128"

// Int128 is the unscaled value of a decimal of more than 18 digits, or a timestamp of precision 7 to 9.
type Int128 = decimal128.Num
