package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/unabridged-go/unabridged/examples/internal/cli"
)

// A file is a place to write, known to be writable.
type file struct {
	path   string // of a regular file, with links followed
	mode   os.FileMode
	device bool      // a device or named pipe, which must not be replaced
	stream io.Writer // standard output or error, if that is what the path names
}

// openFile checks that path can be written, and changes nothing. A new file will get the given mode.
func openFile(path string, mode os.FileMode, streams ...io.Writer) (*file, error) {
	info, err := os.Stat(path)
	switch {
	case os.IsPathSeparator(path[len(path)-1]), err == nil && info.IsDir():
		return nil, errors.New("it is a directory")
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, cause(err)
	default:
		if w := streamOf(info, streams); w != nil {
			return &file{path: path, stream: w}, nil
		}
		if info.Mode().Type() == fs.ModeNamedPipe { // opening and closing it would send its reader away
			return &file{path: path, device: true}, nil
		}
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, cause(err)
		}
		if err := probe.Close(); err != nil || !info.Mode().IsRegular() {
			return &file{path: path, device: true}, err
		}
		mode = info.Mode().Perm()
	}
	f := &file{path: resolve(path), mode: mode}
	temp, err := f.writeTemp([]byte("\n"))
	if err != nil {
		return nil, cause(err)
	}
	return f, os.Remove(temp)
}

func streamOf(info os.FileInfo, streams []io.Writer) io.Writer {
	for _, w := range streams {
		if f, ok := w.(*os.File); ok {
			if open, err := f.Stat(); err == nil && os.SameFile(info, open) {
				return w
			}
		}
	}
	return nil
}

// cause leaves out the path, which may be that of a temporary file.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func (f *file) regular() bool { return f.stream == nil && !f.device }

// write replaces a regular file in one step: after a crash it holds the old data or the new.
func (f *file) write(data []byte) error {
	if f.stream != nil {
		_, err := cli.Document(f.stream).Write(data)
		return err
	}
	if f.device {
		device, err := os.OpenFile(f.path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = cli.Document(device).Write(data)
		return errors.Join(err, device.Close())
	}
	temp, err := f.writeTemp(data)
	if err != nil {
		return err
	}
	if old, err := os.Stat(f.path); err == nil {
		_ = os.Chmod(temp, old.Mode().Perm()) // undoes the umask; some file systems have no modes
	}
	if err := os.Rename(temp, f.path); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

// writeTemp writes data to a new file beside f, and returns its path.
func (f *file) writeTemp(data []byte) (string, error) {
	dir, _ := filepath.Split(f.path)
	path := dir + ".generate-" + rand.Text()
	temp, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return "", err
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

// resolve follows links, also one to a file that does not exist yet, so that writing leaves them in place.
// Paths are not cleaned, since ".." after a link does not undo it.
func resolve(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
	return path
}

// collide reports whether two paths name one regular file, which need not exist yet.
func collide(a, b string) bool {
	if info, same := sameFile(a, b); same {
		return info.Mode().IsRegular()
	}
	dirA, nameA := filepath.Split(resolve(a))
	dirB, nameB := filepath.Split(resolve(b))
	_, sameDir := sameFile(dirA+".", dirB+".")
	return sameDir && nameA == nameB
}

func sameFile(a, b string) (os.FileInfo, bool) {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return infoA, errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
