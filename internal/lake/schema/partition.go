package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/diag"
)

// A Partition is one entry of PARTITIONED BY.
type Partition struct {
	// Transform is identity (or empty), year, month, day, hour, bucket, truncate or void, in any
	// letter case. Spark's plurals, such as days, are understood too.
	Transform string
	// Argument is the number of buckets, or the width to truncate to.
	Argument int
	// Column names a column, or a field of a ROW column as a.b.
	Column string
}

// String spells the entry as in SQL.
func (p Partition) String() string {
	switch {
	case p.Transform == "" || p.Transform == "identity":
		return p.Column
	case p.Argument != 0:
		return fmt.Sprintf("%s(%d, %s)", p.Transform, p.Argument, p.Column)
	}
	return fmt.Sprintf("%s(%s)", p.Transform, p.Column)
}

// transform returns the transform, and what Java adds to the column's name to name the field.
func (p Partition) transform() (transform iceberg.Transform, suffix string, err error) {
	name, takesArgument := strings.ToLower(p.Transform), false
	switch name {
	case "", "identity":
		transform = iceberg.IdentityTransform{}
	case "year", "years":
		transform, suffix = iceberg.YearTransform{}, "_year"
	case "month", "months":
		transform, suffix = iceberg.MonthTransform{}, "_month"
	case "day", "days":
		transform, suffix = iceberg.DayTransform{}, "_day"
	case "hour", "hours":
		transform, suffix = iceberg.HourTransform{}, "_hour"
	case "void":
		transform, suffix = iceberg.VoidTransform{}, "_null"
	case "bucket":
		transform, suffix, takesArgument = iceberg.BucketTransform{NumBuckets: p.Argument}, "_bucket", true
	case "truncate":
		transform, suffix, takesArgument = iceberg.TruncateTransform{Width: p.Argument}, "_trunc", true
	default:
		return nil, "", diag.Newf("%s is not a partition transform", p.Transform).
			Hintf("the transforms are year, month, day, hour, bucket and truncate")
	}
	if takesArgument && (p.Argument < 1 || p.Argument > math.MaxInt32) {
		return nil, "", fmt.Errorf("%s needs a number from 1 to %d, as in %s(16, %s)", name, math.MaxInt32, name, p.Column)
	}
	if !takesArgument && p.Argument != 0 {
		return nil, "", fmt.Errorf("%s takes only a column, as in %s(%s)", name, name, p.Column)
	}
	return transform, suffix, nil
}

// ToSpec returns the partition spec of a new table, with the field names that Java gives.
func ToSpec(schema *iceberg.Schema, partitions []Partition) (iceberg.PartitionSpec, error) {
	var options []iceberg.PartitionOption
	var names []string
	for i, p := range partitions {
		transform, suffix, err := p.transform()
		if err != nil {
			return iceberg.PartitionSpec{}, err
		}
		source, ok := findOutsideCollections(schema.Fields(), p.Column)
		if !ok {
			return iceberg.PartitionSpec{}, fmt.Errorf("cannot partition by %s: there is no column %s", p, p.Column)
		}
		if _, nested := source.Type.(iceberg.NestedType); nested || !transform.CanTransform(source.Type) {
			return iceberg.PartitionSpec{}, fmt.Errorf("cannot partition by %s: the column's type is %s", p, source.Type.Type())
		}
		// Iceberg's Java library (1.12) takes a fixed partition value for one with a length before it.
		if _, fixed := source.Type.(iceberg.FixedType); fixed && suffix == "" {
			return iceberg.PartitionSpec{}, fmt.Errorf("cannot partition by %s: Spark cannot read a table partitioned by a BINARY(n); declare it BYTES", p)
		}
		name := p.Column + suffix
		if slices.Contains(names, name) && p.Argument != 0 {
			name = fmt.Sprintf("%s_%d", name, p.Argument)
		}
		names = append(names, name)
		options = append(options, iceberg.AddPartitionFieldBySourceID(source.ID, name, transform, schema, new(iceberg.PartitionDataIDStart+i)))
	}
	spec, err := iceberg.NewPartitionSpecOpts(options...)
	if err != nil {
		return spec, err
	}
	return spec, CheckSpec(schema, spec)
}

// CheckSpec refuses a spec whose manifests cannot be written: iceberg-go gives all decimals one
// Avro type name.
func CheckSpec(schema *iceberg.Schema, spec iceberg.PartitionSpec) error {
	var decimals []string
	for _, field := range spec.PartitionType(schema).FieldList {
		if _, ok := field.Type.(iceberg.DecimalType); ok {
			decimals = append(decimals, field.Name)
		}
	}
	if len(decimals) > 1 {
		return fmt.Errorf("more than one DECIMAL partition field (%s) is not supported", strings.Join(decimals, ", "))
	}
	return nil
}

func findOutsideCollections(fields []iceberg.NestedField, path string) (iceberg.NestedField, bool) {
	for _, field := range fields {
		if field.Name == path {
			return field, true
		}
		if row, ok := field.Type.(*iceberg.StructType); ok && strings.HasPrefix(path, field.Name+".") {
			if found, ok := findOutsideCollections(row.FieldList, path[len(field.Name)+1:]); ok {
				return found, true
			}
		}
	}
	return iceberg.NestedField{}, false
}

// FromSpec returns the entries of a spec, with their transforms' plain names. It leaves out void
// fields, which is what dropped ones become.
func FromSpec(schema *iceberg.Schema, spec iceberg.PartitionSpec) []Partition {
	var partitions []Partition
	for _, field := range spec.Fields() {
		p := Partition{Transform: field.Transform.String()}
		switch t := field.Transform.(type) {
		case iceberg.VoidTransform:
			continue
		case iceberg.BucketTransform:
			p.Transform, p.Argument = "bucket", t.NumBuckets
		case iceberg.TruncateTransform:
			p.Transform, p.Argument = "truncate", t.Width
		}
		p.Column, _ = schema.FindColumnName(field.SourceID())
		partitions = append(partitions, p)
	}
	return partitions
}
