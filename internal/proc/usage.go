package proc

// Usage is what a child and its descendants hold.
type Usage struct {
	Processes, Files int
	// Memory is in bytes, and leaves out what a file backs.
	Memory int64
}
