# As an OpenSHMEM program's would be, with nothing about AnySHMEM in it.
CC = oshcc
CXX = oshc++
WARNINGS = -Wall -Wextra -Wpedantic -Werror
CFLAGS = -std=c11 $(WARNINGS)
CXXFLAGS = -std=c++17

all: old generic faults profiled generic_cxx stream

old old.o: CFLAGS = -std=c99 $(WARNINGS)
old: old.o

generic_cxx: generic.c
	$(CXX) -std=c++11 $(WARNINGS) -xc++ $< -o $@
