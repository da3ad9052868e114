/* Builds and frees small trees on several threads, and prints the seconds that it took. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 12, MOST_THREADS = 64 };

typedef struct Node {
    struct Node *left, *right;
} Node;

static Node *grow(int depth)
{
    Node *node = malloc(sizeof *node + (size_t)depth * 16);
    node->left = depth ? grow(depth - 1) : NULL;
    node->right = depth ? grow(depth - 1) : NULL;
    return node;
}

static void fell(Node *node)
{
    if (node) {
        fell(node->left);
        fell(node->right);
        free(node);
    }
}

static void *work(void *trees)
{
    for (long i = 0; i < *(const long *)trees; i++)
        fell(grow(DEPTH));
    return NULL;
}

int main(int argc, char **argv)
{
    const long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    long trees = strtol(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, &trees);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
}
