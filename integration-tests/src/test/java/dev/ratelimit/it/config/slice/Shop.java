package dev.ratelimit.it.config.slice;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** An application whose components the slice has to find by scanning. */
@SpringBootApplication
class Shop {}
