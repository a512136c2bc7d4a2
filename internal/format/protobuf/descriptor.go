package protobuf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/option"
)

// readMessage returns the message that the options name, or records a fault in them.
func readMessage(options option.Set) protoreflect.MessageDescriptor {
	const fileKey, classKey = "descriptor-file", "message-class-name"
	class, file := strings.TrimSpace(options.Required(classKey)), options.String(fileKey, "")
	importPaths := strings.FieldsFunc(options.String("import-paths", ""), func(r rune) bool { return r == ';' })
	if file == "" {
		options.Fail(fileKey, "is required, as Java classes cannot be loaded; name the message's .proto file, or a descriptor set")
		return nil
	}
	files, err := loadFiles(file, importPaths)
	if err != nil {
		options.Fail(fileKey, "cannot be read: %v", err)
		return nil
	}
	index := messageIndex{seen: map[string]bool{}, byClass: messages{}, byName: messages{}}
	for _, file := range files {
		index.addFile(file)
	}
	// Java separates nested classes with '$', which people also write as '.'.
	name := strings.ReplaceAll(class, "$", ".")
	if found := cmp.Or(index.byClass[name], index.byName[name]); found != nil {
		return found
	}
	hint := "its messages include " + strings.Join(index.classes[:min(5, len(index.classes))], ", ")
	if nearest := diag.Nearest(class, slices.Concat(index.classes, slices.Sorted(maps.Keys(index.byName)))); nearest != "" {
		hint = fmt.Sprintf("did you mean '%s'?", nearest)
	}
	options.Fail(classKey, "names '%s', which is not in %s; %s", class, file, hint)
	return nil
}

// loadFiles compiles a .proto file or a descriptor set. The well-known types are built in.
func loadFiles(file string, importPaths []string) (linker.Files, error) {
	file, err := filepath.Abs(strings.TrimPrefix(file, "file://"))
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var names []string
	var resolver protocompile.Resolver
	if strings.EqualFold(filepath.Ext(file), ".proto") {
		names, resolver = []string{filepath.Base(file)}, sourceResolver(file, importPaths)
	} else if names, resolver, err = setResolver(content); err != nil {
		return nil, err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(resolver)}
	return compiler.Compile(context.Background(), names...)
}

// sourceResolver finds imports beside a file, in the import paths, and then in each folder above
// the file, one of which is usually the root that they are relative to.
func sourceResolver(file string, importPaths []string) protocompile.Resolver {
	folder := filepath.Dir(file)
	sources := protocompile.SourceResolver{ImportPaths: append([]string{folder}, importPaths...)}
	for ; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
		sources.ImportPaths = append(sources.ImportPaths, filepath.Dir(folder))
	}
	return protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		found, err := sources.FindFileByPath(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("the import %q was not found; add the folder that it is relative to to the import-paths option", name)
		}
		return found, err
	})
}

func setResolver(content []byte) (names []string, _ protocompile.Resolver, _ error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(content, &set); err != nil || len(set.File) == 0 {
		return nil, nil, errors.New("it is not a descriptor set, as from protoc --descriptor_set_out, and its name does not end in .proto")
	}
	for _, file := range set.File {
		names = append(names, file.GetName())
	}
	return names, protocompile.ResolverFunc(func(name string) (protocompile.SearchResult, error) {
		if i := slices.Index(names, name); i >= 0 {
			return protocompile.SearchResult{Proto: set.File[i]}, nil
		}
		return protocompile.SearchResult{}, fmt.Errorf("the set lacks the import %q; make it with protoc --include_imports", name)
	}), nil
}

type messages map[string]protoreflect.MessageDescriptor

// A messageIndex finds messages by their Java class, with dots throughout, or their protobuf name.
type messageIndex struct {
	seen            map[string]bool
	byClass, byName messages
	// classes are spelt as Java does, in the order of the files.
	classes []string
}

func (x *messageIndex) addFile(file protoreflect.FileDescriptor) {
	if x.seen[file.Path()] {
		return
	}
	x.seen[file.Path()] = true
	options, _ := file.Options().(*descriptorpb.FileOptions)
	prefix := cmp.Or(options.GetJavaPackage(), string(file.Package()))
	if prefix != "" {
		prefix += "."
	}
	if !options.GetJavaMultipleFiles() {
		prefix += cmp.Or(options.GetJavaOuterClassname(), outerClass(file)) + "$"
	}
	x.addMessages(prefix, file.Messages())
	for i := range file.Imports().Len() {
		x.addFile(file.Imports().Get(i).FileDescriptor)
	}
}

func (x *messageIndex) addMessages(prefix string, list protoreflect.MessageDescriptors) {
	for i := range list.Len() {
		if message := list.Get(i); !message.IsMapEntry() {
			class := prefix + string(message.Name())
			x.classes = append(x.classes, class)
			x.byClass[strings.ReplaceAll(class, "$", ".")], x.byName[string(message.FullName())] = message, message
			x.addMessages(class+"$", message.Messages())
		}
	}
}

// outerClass returns the class that protoc names after a file: its name in camel case, with a
// suffix if that is taken.
func outerClass(file protoreflect.FileDescriptor) string {
	var class []rune
	capital := true
	for _, r := range strings.TrimSuffix(path.Base(file.Path()), ".proto") {
		if capital {
			r = unicode.ToUpper(r)
		}
		if capital = !unicode.IsLetter(r); !capital || unicode.IsDigit(r) {
			class = append(class, r)
		}
	}
	if name := protoreflect.Name(class); file.Services().ByName(name) != nil || declares(file, name) {
		return string(class) + "OuterClass"
	}
	return string(class)
}

// A scope is a file or a message.
type scope interface {
	Messages() protoreflect.MessageDescriptors
	Enums() protoreflect.EnumDescriptors
}

func declares(s scope, name protoreflect.Name) bool {
	for i := range s.Messages().Len() {
		if message := s.Messages().Get(i); message.Name() == name || declares(message, name) {
			return true
		}
	}
	return s.Enums().ByName(name) != nil
}
