name: portable
summary: Plain C99, for any CPU.
