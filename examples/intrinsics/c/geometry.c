#include <math.h>
#include <stddef.h>

double distance(double x, double y) { return sqrt(x * x + y * y); }

double path_length(const double *coordinates, size_t count) {
    double length = 0;
    for (size_t at = 2; at + 1 < count; at += 2)
        length += distance(coordinates[at] - coordinates[at - 2], coordinates[at + 1] - coordinates[at - 1]);
    return length;
}

void scale(double *coordinates, size_t count, double factor) {
    for (size_t at = 0; at < count; at++)
        coordinates[at] *= factor;
}
