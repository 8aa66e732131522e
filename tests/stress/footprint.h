/* What this process holds. */
#pragma once

struct footprint {
    long heap;     /* bytes in use */
    long resident; /* bytes */
    long mappings, descriptors;
};

struct footprint footprint_now(void);
