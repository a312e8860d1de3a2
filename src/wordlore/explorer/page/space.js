// One set of vectors, as quantization.py encodes it, and its dot products. Every word's vector has unit norm.

class DensePart {
  constructor(data) {
    Object.assign(this, data);
  }

  addRow(sum, row, weight) {
    const factor = weight * this.scales[row];
    for (let column = 0; column < this.dim; column++) sum[column] += factor * this.values[row * this.dim + column];
  }

  addDotProducts(dotProducts, query) {
    const { values, scales, dim } = this;
    for (let row = 0, start = 0; row < dotProducts.length; row++, start += dim) {
      // Four independent accumulators are twice as fast as one.
      let a = 0,
        b = 0,
        c = 0,
        d = 0,
        column = 0;
      for (; column + 3 < dim; column += 4) {
        a += query[column] * values[start + column];
        b += query[column + 1] * values[start + column + 1];
        c += query[column + 2] * values[start + column + 2];
        d += query[column + 3] * values[start + column + 3];
      }
      for (; column < dim; column++) a += query[column] * values[start + column];
      dotProducts[row] += (a + b + c + d) * scales[row];
    }
  }
}

class SparsePart {
  constructor(data) {
    Object.assign(this, data, { indptr: decodeDeltas(data.indptrDeltas), columns: decodeDeltas(data.columnDeltas) });
  }

  addRow(sum, row, weight) {
    const factor = weight * this.scales[row];
    for (let i = this.indptr[row]; i < this.indptr[row + 1]; i++) sum[this.columns[i]] += factor * this.values[i];
  }

  addDotProducts(dotProducts, query) {
    const { values, scales, indptr, columns } = this;
    for (let row = 0; row < dotProducts.length; row++) {
      let sum = 0;
      for (let i = indptr[row], end = indptr[row + 1]; i < end; i++) sum += query[columns[i]] * values[i];
      dotProducts[row] += sum * scales[row];
    }
  }
}

class Space {
  constructor(data) {
    Object.assign(this, data);
    this.parts = data.parts.map((part) => (part.indptrDeltas ? new SparsePart(part) : new DensePart(part)));
    this.lookup = new Lookup(data);
  }

  /** Returns the weighted sum of the rows of `part`. `terms` is a list of [row, weight]. */
  sumRows(part, terms) {
    const sum = new Float64Array(part.dim);
    for (const [row, weight] of terms) part.addRow(sum, row, weight);
    return sum;
  }

  /** Returns each word's cosine with the sum of `terms`, in `selectedPart` or all parts, or null for a zero sum. */
  computeCosines(terms, selectedPart) {
    const dotProducts = new Float32Array(this.words.length);
    let squaredNorm = 0;
    for (const part of selectedPart ? [selectedPart] : this.parts) {
      const query = this.sumRows(part, terms);
      for (let column = 0; column < query.length; column++) squaredNorm += query[column] ** 2;
      part.addDotProducts(dotProducts, query);
    }
    if (squaredNorm < 1e-12) return null;
    const norm = Math.sqrt(squaredNorm);
    for (let row = 0; row < dotProducts.length; row++)
      dotProducts[row] /= norm * ((selectedPart && selectedPart.norms[row]) || 1);
    return dotProducts;
  }

  /** Returns the words nearest to the sum of `terms`, excluding the terms' rows and words with a cosine of 0. */
  findNearest(terms, maxCount, selectedPart) {
    const cosines = this.computeCosines(terms, selectedPart) ?? [];
    const best = [];
    let threshold = -Infinity;
    for (let row = 0; row < cosines.length; row++) {
      const cosine = cosines[row];
      if (cosine <= threshold || cosine === 0 || terms.some(([termRow]) => termRow === row)) continue;
      best.splice(best.findLastIndex((other) => other.cosine >= cosine) + 1, 0, { row, cosine });
      if (best.length > maxCount) best.pop();
      if (best.length === maxCount) threshold = best.at(-1).cosine;
    }
    return best;
  }

  /** Returns the cosine of two rows, with the contribution of each part and each named feature, largest first. */
  explainCosine(first, second) {
    const features = [];
    const parts = this.parts.map((part) => {
      const [a, b] = [first, second].map((row) => this.sumRows(part, [[row, 1]]));
      let contribution = 0;
      for (let column = 0; column < part.dim; column++) {
        const product = a[column] * b[column];
        contribution += product;
        if (product && part.features) features.push({ name: part.features[column], part, contribution: product });
      }
      return { part, contribution };
    });
    features.sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
    return { cosine: parts.reduce((sum, { contribution }) => sum + contribution, 0), parts, features };
  }
}
