package dev.ratelimit.algorithm;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/**
 * A {@link Usage} that can be kept in a database. The store loads the state, runs this arithmetic
 * and saves it again, so the algorithm needs no twin in SQL.
 */
public abstract class SavableUsage extends Usage {

  /** Writes the state. Rows outlive a deployment, so later versions must read what this writes. */
  public abstract void save(DataOutput out) throws IOException;

  /** Reads all that {@link #save} wrote into this new usage. It throws if the bytes are damaged. */
  public abstract void load(DataInput in) throws IOException;
}
