package dev.ratelimit.it.slice;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** An application whose components the slice has to find by scanning. */
@SpringBootApplication
class Shop {}
