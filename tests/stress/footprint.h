/* What this process holds. */
#pragma once

struct footprint {
    long heap;     /* bytes in use */
    long resident; /* bytes, without files' pages, which the system drops and reads again as it likes */
    long mappings, descriptors;
};

struct footprint footprint_now(void);
