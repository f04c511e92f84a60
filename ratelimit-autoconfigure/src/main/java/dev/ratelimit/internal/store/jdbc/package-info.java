/** The store that shares usage through PostgreSQL, MySQL or MariaDB. */
@NullMarked
package dev.ratelimit.internal.store.jdbc;

import org.jspecify.annotations.NullMarked;
